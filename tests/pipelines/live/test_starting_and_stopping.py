"""A second start of one shift, and clients that stall while the dispatcher stops."""

import json
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest

from data import InputError
from pipelines import Dispatcher, terminal
from pipelines.console import log
from pipelines.terminal.earlier_shifts import check_not_begun

FILES = Path(__file__).parents[3] / "examples" / "files"
OWN = FILES / "tasks.csv", "--layout", FILES / "nodes.csv", "--trucks=8", "--policy=least-wait"
IDLE = {"event": "truck_idle", "time_s": 0, "truck": 1}
NEW = Path("runs/new.state")


def shift(*tasks, block="A1"):
    table = pd.DataFrame({"task": tasks, "source": "QC1", "destination": block})
    return terminal.load(table if tasks else None, FILES / "nodes.csv", trucks=2)


@pytest.fixture
def warnings(tmp_path, monkeypatch):
    said = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(log, "warning", lambda text, *values: said.append(text % values))
    return said


def begin(problem, path, *events):
    with Dispatcher(problem, "least-wait", save=path) as dispatcher:
        assert all(dispatcher.handle(event)["ok"] for event in events)


@pytest.mark.parametrize("path", ["runs/earlier.state", "shift.state"])
def test_an_unfinished_shift_is_not_started_again_even_with_edited_tasks(warnings, path):
    begin(shift("a", "b", "c"), path, IDLE)
    for again in (shift("a", "b", "c"), shift("a", "b", "d")):
        with pytest.raises(InputError, match=f"1 of 3 tasks given out.*--restore {path}"):
            check_not_begun(again, NEW, is_deliberate=False)


def test_a_named_file_or_a_shift_with_no_tasks_starts_with_a_warning(warnings):
    begin(shift("a", "b"), "shift.state", IDLE)
    check_not_begun(shift("a", "b"), Path("other.state"), is_deliberate=True)
    check_not_begun(shift(), NEW, is_deliberate=False)
    assert ["--restore shift.state" in text for text in warnings] == [True, True]


def test_other_untouched_and_finished_shifts_are_no_hindrance(warnings):
    Path("foreign.state").write_text("of another program")
    begin(shift("a", block="A2"), "runs/yesterday.state", IDLE)
    begin(shift("a"), "runs/untouched.state")
    check_not_begun(shift("a"), NEW, is_deliberate=False)
    begin(shift("a"), "runs/abandoned.state", IDLE)
    begin(shift("a"), "runs/finished.state", IDLE, IDLE | {"time_s": 600, "finished": "a"})
    check_not_begun(shift("a"), NEW, is_deliberate=False)
    assert not warnings


def test_a_shift_that_is_running_is_not_started_again(warnings):
    running = Dispatcher(shift("a"), "least-wait", save="runs/running.state")
    with running, pytest.raises(InputError, match="in use by another dispatcher"):
        check_not_begun(shift("a"), NEW, is_deliberate=False)


@pytest.mark.slow
def test_the_command_gives_out_no_task_twice_when_it_is_run_again(heuray, tmp_path):
    heuray("terminal", "live", *OWN, stdin=json.dumps(IDLE))
    again = heuray("terminal", "live", *OWN, stdin=json.dumps(IDLE), expect=2)
    [state] = (tmp_path / "runs").iterdir()
    assert (again.stdout, state.name in again.stderr) == ("", True)
    afresh = heuray("terminal", "live", *OWN, "--save", "new.state", stdin=json.dumps(IDLE))
    assert json.loads(afresh.stdout)["task"]
    assert state.name in afresh.stderr


@contextmanager
def running(folder, *options):
    command = [Path(sys.executable).with_name("heuray"), "terminal", "live", *OWN, *options]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def stop(process):
    time.sleep(1)  # for it to come up against the stalled client
    process.terminate()
    assert process.wait(timeout=30) == 130
    assert "Traceback" not in process.stderr.read()


@pytest.mark.slow
@pytest.mark.parametrize(
    "sent",
    [
        b"POST /events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{",
        b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n" * 1500,
    ],
    ids=["stops sending", "stops reading"],
)
def test_a_stalled_client_does_not_keep_the_server_from_stopping(tmp_path, sent):
    with running(tmp_path, "--port=0") as process:
        line = next(line for line in process.stderr if "http://" in line)
        port = int(re.search(r":(\d+)/", line)[1])
        with socket.create_connection(("127.0.0.1", port), timeout=30) as client:
            client.sendall(sent)
            time.sleep(2)
            stop(process)


@pytest.mark.slow
def test_a_client_that_reads_no_replies_does_not_keep_the_command_from_stopping(tmp_path):
    with running(tmp_path) as process:
        print("{\n" * 5000, file=process.stdin, flush=True)  # their refusals overfill the pipe
        assert "not JSON" in process.stdout.readline()
        stop(process)
