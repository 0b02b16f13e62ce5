"""One offline HTML page that opens with the answers."""

from pipelines.report.methods import Palette, glossary, palette, ranking_chart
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
    "write_report",
]
