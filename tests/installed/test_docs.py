"""Each page's examples, in order. `shell` blocks need the reader's own data or cluster."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

from pipelines import RunConfig
from pipelines.cli import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [(language, code) for language, code in found if language in languages]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh", "python")], ids=lambda page: page.name
)
def test_the_examples_run(page, environment, study):
    script = study.parent / "example.py"
    for language, code in blocks(page, "sh", "python"):
        script.write_text(code)
        runner = ["python"] if language == "python" else ["bash", "-euo", "pipefail"]
        environment.run(*runner, script, cwd=study)


@each_page
def test_the_other_commands_have_only_known_options(page):
    for _, code in blocks(page, "shell"):
        for line in re.findall(r"^heuray (.*)", code.replace("\\\n", ""), re.MULTILINE):
            result = CliRunner().invoke(app, [*shlex.split(line, comments=True), "--help"])
            assert result.exit_code == 0, result.output


@each_page
def test_the_configs_are_accepted(page):
    for _, code in blocks(page, "toml"):
        assert RunConfig.checked(tomllib.loads(code), page)


@each_page
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
