import base64
from xml.etree import ElementTree

import pytest

from data import InputError
from pipelines.console import emit, log, progress, stderr
from pipelines.report import Chart, Table, new_figure

NAME, SHOWN = "a\x1b[2J\x9b\u202e[/b]", r"a\x1b[2J\x9b\u202e[/b]"


def test_control_characters_are_spelled_out_in_sentences_and_tables(capsys):
    emit({}, False, NAME, Table(NAME, [NAME], [[NAME]], NAME))
    stderr.print(NAME)
    printed = capsys.readouterr()
    assert printed.out.count(SHOWN) == 5
    assert printed.err.strip() == SHOWN


def test_control_characters_are_spelled_out_in_errors_and_logs(caplog, monkeypatch):
    monkeypatch.setattr(log, "propagate", True)
    with caplog.at_level("INFO", log.name), progress("Work", 1) as update:
        log.info("%s", NAME)
        update(1, NAME)
    assert [message.endswith(SHOWN) for message in caplog.messages] == [True, True]
    assert str(InputError(NAME)) == SHOWN


@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_chart_with_such_a_name_can_be_shown():
    figure, axes = new_figure()
    axes.set_title(NAME)
    svg = base64.b64decode(Chart("", figure).data_uri().partition(",")[2])
    assert ElementTree.fromstring(svg).tag.endswith("svg")
