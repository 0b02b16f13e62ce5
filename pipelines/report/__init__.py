"""One offline HTML page that opens with the answers."""

from pipelines.report.page import check_page_path, write_report
from pipelines.report.parts import COLOURS, Chart, Section, Table, new_figure

__all__ = ["COLOURS", "Chart", "Section", "Table", "check_page_path", "new_figure", "write_report"]
