import base64
import signal
import threading
import time
from xml.etree import ElementTree

import pytest

from data import InputError
from pipelines import console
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


def test_a_chart_with_such_a_name_can_be_shown():
    figure, axes = new_figure()
    axes.set_title(NAME)
    svg = base64.b64decode(Chart("", figure).data_uri().partition(",")[2])
    assert ElementTree.fromstring(svg).tag.endswith("svg")


def test_ctrl_c_is_heard_while_a_call_goes_on_and_its_errors_come_back():
    over = threading.Event()

    def deaf():
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        over.wait(30)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            console.interruptible(deaf)
    finally:
        over.set()
        signal.signal(signal.SIGINT, before)
    assert console.interruptible(lambda: 7) == 7
    with pytest.raises(ZeroDivisionError):
        console.interruptible(lambda: 1 / 0)


def test_busy_work_without_a_bar_shows_that_it_goes_on(monkeypatch):
    said, ticks = [], iter(range(10**9))
    monkeypatch.setattr(console, "stderr", console.LiteralConsole(force_terminal=True))
    monkeypatch.setattr(console, "QUIET_S", 0.01)
    monkeypatch.setattr(console.log, "info", lambda text, *_: said.append(text))
    monkeypatch.setattr(time, "process_time", lambda: next(ticks))
    with console.signs_of_life():
        limit_s = time.monotonic() + 30
        while not said and time.monotonic() < limit_s:
            time.sleep(0.01)
    assert said[0].startswith("Working")
