"""Fill the page's template."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from data import InputError, atomic_write
from pipelines.report.parts import Section


def check_page_path(path: Path | None) -> None:
    if path and path.suffix.lower() != ".html":
        raise InputError(f"{path}: the page must be an .html file")


def write_report(path: Path, sections: Sequence[Section]) -> None:
    from jinja2 import Environment, PackageLoader

    templates = Environment(loader=PackageLoader("pipelines.report", "."), autoescape=True)
    page = templates.get_template("page.html").render(sections=sections, version=version("heuray"))
    with atomic_write(path) as draft:
        draft.write_text(page, "utf-8")
