"""Fill the page's template."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from data import InputError, atomic_write, check_output_path
from pipelines.report.parts import Section


def check_page_path(path: Path | None, *inputs: Path | None) -> None:
    if path is None:
        return
    if path.suffix.lower() != ".html":
        raise InputError(f"{path}: the page must be an .html file")
    check_output_path(path, *inputs)


def write_report(path: Path, sections: Sequence[Section]) -> None:
    from jinja2 import Environment, PackageLoader

    templates = Environment(loader=PackageLoader("pipelines.report", "."), autoescape=True)
    page = templates.get_template("page.html").render(sections=sections, version=version("heuray"))
    with atomic_write(path) as draft:
        draft.write_text(page, "utf-8")
