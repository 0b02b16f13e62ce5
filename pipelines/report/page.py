"""Writes HTML pages from Jinja templates."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from data import InputError, atomic_write, check_output_path
from pipelines.report.parts import Section


def check_page_path(path: Path | None, *inputs: Path | None) -> None:
    """Refuse, before any work, a page that is not .html or that would overwrite an input."""
    if path is None:
        return
    if path.suffix.lower() != ".html":
        raise InputError(f"{path}: the page must be an .html file")
    check_output_path(path, *inputs)


def write_report(path: Path, sections: Sequence[Section]) -> None:
    drawn = [section.drawn() for section in sections]
    write_page(path, "pipelines.report", "page.html", sections=drawn, version=version("heuray"))


def write_page(path: Path, package: str, template: str, **values: object) -> None:
    """Fill a template that lies in `package`. The values are escaped as HTML."""
    from jinja2 import Environment, PackageLoader

    templates = Environment(loader=PackageLoader(package, "."), autoescape=True)
    page = templates.get_template(template).render(values)
    with atomic_write(path) as draft:
        draft.write_text(page, "utf-8")
