"""A run's report: one HTML page that works offline, and opens with the answers.

- `parts` has what a report is made of: sections, and their tables and charts.
- `methods` introduces the methods that a section compares, by colours, a glossary and a ranking.
- `page` fills the template `page.html` with the sections.
- `download` turns a table into the CSV file behind its "Save as CSV" link.
"""

from pipelines.report.methods import Palette, glossary, palette, ranking_chart, short_names
from pipelines.report.page import check_page_path, write_report
from pipelines.report.parts import COLOURS, Block, Chart, Section, Table, new_figure

__all__ = [
    "COLOURS",
    "Block",
    "Chart",
    "Palette",
    "Section",
    "Table",
    "check_page_path",
    "glossary",
    "new_figure",
    "palette",
    "ranking_chart",
    "short_names",
    "write_report",
]
