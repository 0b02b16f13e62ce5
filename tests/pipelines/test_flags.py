import shlex
import tomllib
from typing import Annotated

import pytest
import typer

from data.mentions import column_setting, columns_setting, setting
from pipelines.flags import use_flags_of, with_flags
from pipelines.options import MatrixReading, as_command


@pytest.fixture(autouse=True)
def running_command():
    def command(
        tables: MatrixReading,
        is_open: Annotated[bool, typer.Option("--open")] = False,
        day_first: Annotated[bool | None, typer.Option("--day-first/--month-first")] = None,
    ):
        pass

    use_flags_of(as_command(command, "solve", "").params)
    yield
    use_flags_of([])


@pytest.mark.parametrize(
    ("mention", "shown"),
    [
        ("`labels`", "--labels"),
        ("`open`", "--open"),
        (setting("labels", "both"), "--labels both"),
        (setting("day_first", True), "--day-first"),
        (setting("day_first", False), "--month-first"),
        (column_setting("seats", ""), "--column seats="),
        (columns_setting(["x", "y"]), "--column x=TITLE --column y=TITLE"),
        ("`features`", "`features`"),
        ("the cell '`labels`'", "the cell '`labels`'"),
    ],
)
def test_a_setting_is_shown_as_the_running_commands_flag(mention, shown):
    assert with_flags(f"it's wrong; pass {mention}.") == f"it's wrong; pass {shown}."


@pytest.mark.parametrize("title", ["Cost ($)", 'it\'s "ours"', "a`b`", "x\\y", "Größe"])
def test_a_way_out_can_be_pasted_into_a_shell_or_a_config(title):
    assert shlex.split(with_flags(column_setting("cost", title))) == ["--column", f"cost={title}"]
    use_flags_of([])
    in_config = with_flags(column_setting("cost", title))[1:-1]
    assert tomllib.loads(in_config) == {"columns": {"cost": title}}
