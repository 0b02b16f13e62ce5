"""The manual's commands, options, config keys and API names are those of the code."""

import inspect
import re
import tomllib
from pathlib import Path

import pytest
import typer

import pipelines
from data import Settings
from pipelines import exams, matching, rides, terminal, tsp
from pipelines.cli import app
from pipelines.terminal.learners import METHODS
from sim.terminal.features import FEATURES
from sim.terminal.outlook import OUTLOOK

DOCS = Path(__file__).parents[2] / "docs"
REFERENCE = (DOCS / "reference.md").read_text()


def names(text):
    return set(re.findall(r"`([a-z][\w. ]*)`", text))


def rows(text, header):
    """The cells of every table whose header starts so."""
    tables = re.findall(rf"^\| {re.escape(header)}.*\n.*\n((?:\|.*\n)+)", text, re.MULTILINE)
    assert tables
    return [line.split("|")[1:-1] for table in tables for line in table.splitlines()]


def leaves(group, path=()):
    for name in group.list_commands(None):
        command = group.resolve_command(None, [name])[1]
        if hasattr(command, "list_commands"):
            yield from leaves(command, (*path, name))
        else:
            yield " ".join((*path, name)), command


def fields(kind):
    return set(kind.model_fields).union(*map(fields, kind.__subclasses__()))


@pytest.fixture(scope="module")
def commands():
    return dict(leaves(typer.main.get_command(app)))


def test_the_reference_names_every_command_and_no_other(commands):
    groups = re.findall(r"^- `heuray ?(\w*)`: (.*)", REFERENCE, re.MULTILINE)
    listed = {f"{group} {name}".strip() for group, line in groups for name in names(line)}
    assert listed == set(commands)


@pytest.mark.parametrize("page", sorted(DOCS.glob("*.md")), ids=lambda page: page.name)
def test_every_option_exists(page, commands):
    known = {
        name
        for each in commands.values()
        for param in each.params
        for name in param.opts + param.secondary_opts
    }
    assert set(re.findall(r"`(--[a-z-]+)", page.read_text())) <= known | {"--help"}


def test_the_config_is_accepted_with_its_commented_keys():
    [config] = re.findall(r"```toml\n(.*?)```", REFERENCE, re.DOTALL)
    values = tomllib.loads(re.sub(r"^# ", "", config, flags=re.MULTILINE))
    default = pipelines.RunConfig()
    assert set(values) <= set(type(default).model_fields)
    for key, table in {"ray": default.ray, "terminal": default.table("terminal")}.items():
        assert set(values[key]) <= set(type(table).model_fields)
    assert values["stages"] == list(default.stages)
    assert set(values["terminal"]["learners"]) == set(default.table("terminal").learners)


@pytest.mark.parametrize("page", ["reference.md", "trips.md"])
def test_a_tables_link_leads_to_its_keys(page):
    links = re.findall(r"\[`\[([\w.]+)\]`\]\((.*?)\)", (DOCS / page).read_text())
    assert links
    for table, file in links:
        stage, *keys = table.split(".")
        settings = pipelines.RunConfig().table(stage)
        for key in keys:
            settings = settings[key] if isinstance(settings, dict) else getattr(settings, key)
        homes = {inspect.getmodule(kind).__file__ for kind in type(settings).__mro__[:-1]}
        assert str((DOCS / file).resolve()) in homes, table


def test_the_learners_and_their_keys_exist():
    page = (DOCS / "training.md").read_text()
    assert {name.strip(" `") for name, *_ in rows(page, "learner")} == set(METHODS)
    keys = {key for cell, *_ in rows(page, "key") for key in names(cell)}
    assert {part for key in keys for part in key.split(".")} <= fields(Settings)


def test_every_feature_of_the_terminal_is_named():
    assert {*FEATURES, *OUTLOOK} <= names((DOCS / "terminal.md").read_text())


def test_the_api_has_the_names_and_arguments():
    assert all(name in REFERENCE for name in pipelines.__all__)
    modules = {
        each.__name__.split(".")[1]: each for each in (exams, matching, rides, terminal, tsp)
    }
    for name, load, solve in rows(REFERENCE, "module"):
        module = modules.pop(name.strip(" `"))
        assert names(solve) <= set(inspect.signature(module.solve).parameters)
        parameters = inspect.signature(module.load).parameters
        assert names(load) <= set(parameters) | fields(Settings)
    assert not modules
