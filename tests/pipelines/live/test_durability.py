import fcntl
import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from data import InputError
from pipelines import Dispatcher
from pipelines.terminal.live import serve
from sim.terminal.generator import generate, grid_layout
from sim.terminal.live import journal

POLICY, FILES = "least-wait", Path(__file__).parents[3] / "examples" / "files"


def terminal(tasks_per_crane, trucks):
    problem = generate("live", *grid_layout(4, 4), [tasks_per_crane] * 4, trucks)
    return replace(problem, varied_blocks=False)


def idle(truck, time_s=0):
    return {"event": "truck_idle", "time_s": time_s, "truck": truck}


def rounds_of_events(rounds, trucks):
    """All trucks ask, and are then served in that order. Each round brings a task."""
    kinds = ("service_started", "service_ended") * 2
    for number in range(rounds):
        task = {"task": f"new {number}", "source": "QC1", "destination": "Y1"}
        yield {"event": "tasks_added", "tasks": [task]}
        yield from ({"event": "truck_idle", "truck": n + 1} for n in range(trucks))
        yield from ({"event": kind, "truck": n + 1} for n in range(trucks) for kind in kinds)


def without_reason(reply):
    return {key: value for key, value in reply.items() if key != "reason"}


def replies_until_killed(state, events, rng):
    """A fork is a process with its kernels loaded. The kill may find it at any point."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            lines = (json.dumps(event).encode() for event in events)
            for reply in serve(Dispatcher.restore(state, save=state), lines, state):
                os.write(writing, json.dumps(without_reason(reply)).encode() + b"\n")
        finally:
            os._exit(1)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        lines = [pipe.readline() for _ in range(rng.integers(8))]
        time.sleep(rng.uniform(0, 0.003))
        os.kill(child, signal.SIGKILL)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
        return [json.loads(line) for line in [*lines, *pipe]]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_100_kills_lose_no_answered_event_and_repeat_no_task(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "EVENTS_PER_SNAPSHOT", 3)  # so that kills land in snapshots too
    problem, state, rng = terminal(1000, 4), tmp_path / "shift.state", np.random.default_rng(0)
    events = [each | {"time_s": 30 * n} for n, each in enumerate(rounds_of_events(1000, 4))]
    undisturbed, replies = Dispatcher(problem, POLICY), []
    expected = [undisturbed.handle(event) for event in events[:30]]  # which loads the kernels
    Dispatcher(problem, POLICY, save=state).close()
    for _ in range(100):
        new = replies_until_killed(state, events[len(replies) :], rng)
        replies += [without_reason(reply.get("first_reply", reply)) for reply in new[:1]] + new[1:]
    with Dispatcher.restore(state, save=state) as survivor:
        last = survivor.handle(events[len(replies)])
    replies.append(without_reason(last.get("first_reply", last)))

    expected += map(undisturbed.handle, events[30 : len(replies)])
    assert replies == list(map(without_reason, expected))
    assert all(reply["ok"] for reply in replies)
    tasks = [reply["task"] for reply in replies if "task" in reply]
    assert len(set(tasks)) == len(tasks) > 50
    assert list(tmp_path.iterdir()) == [state]
    undisturbed.save(tmp_path / "undisturbed")
    assert state.read_bytes() == (tmp_path / "undisturbed").read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("kill", [signal.SIGHUP, signal.SIGKILL])
def test_the_command_keeps_its_shift_unasked_and_to_itself(heuray, tmp_path, kill):
    own = [FILES / "tasks.csv", "--layout", FILES / "nodes.csv", "--trucks=8", "--policy", POLICY]
    command = [Path(sys.executable).with_name("heuray"), "terminal", "live", *own]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as running:
        print(json.dumps(idle(1)), file=running.stdin, flush=True)
        first = json.loads(running.stdout.readline())
        (state,) = (tmp_path / "runs").iterdir()
        with pytest.raises(InputError, match="in use by another dispatcher"):
            Dispatcher.restore(state)
        running.send_signal(kill)
        running.wait()
    events = "".join(json.dumps(idle(truck)) + "\n" for truck in (1, 2))
    done = heuray("terminal", "live", "--restore", state, stdin=events)
    again, second = map(json.loads, done.stdout.splitlines())
    assert (again["ok"], again["first_reply"]) == (False, first)
    assert second["task"] not in (first["task"], None)
    assert busy_trucks(state) == [1, 2]


def test_a_read_only_state_is_restored_into_a_new_file(heuray, kept, tmp_path):
    dispatcher, state = kept
    dispatcher.close()
    state.chmod(0o444)
    heuray("terminal", "live", "--restore", state, stdin=json.dumps(idle(3)))
    (new,) = (tmp_path / "runs").iterdir()
    assert (busy_trucks(state), busy_trucks(new)) == ([1, 2], [1, 2, 3])


@pytest.fixture
def kept(tmp_path):
    """Trucks 1 and 2 have their tasks, in two lines after the snapshot."""
    with Dispatcher(terminal(5, 4), POLICY, save=tmp_path / "state") as dispatcher:
        assert all(dispatcher.handle(idle(truck))["ok"] for truck in (1, 2))
        yield dispatcher, tmp_path / "state"


def busy_trucks(state, edit=bytes):
    """What a restart would find if the process were killed now."""
    copy = state.with_name("copy")
    copy.write_bytes(edit(state.read_bytes()))
    dispatcher = Dispatcher.restore(copy)
    return [truck for truck in (1, 2, 3, 4) if not dispatcher.handle(idle(truck))["ok"]]


def test_the_lock_holds_through_snapshots_and_links_until_closing(kept):
    dispatcher, state = kept
    dispatcher.save(state)
    (link := state.with_name("link")).symlink_to(state)
    for second in (
        lambda: Dispatcher.restore(link, save=link),
        lambda: Dispatcher(terminal(5, 4), POLICY, save=state),
        lambda: Dispatcher(terminal(5, 4), POLICY).save(state),
    ):
        with pytest.raises(InputError, match="in use"):
            second()
    dispatcher.close()
    assert "closed" in dispatcher.handle(idle(3))["error"]
    with Dispatcher.restore(link, save=link) as successor:
        assert successor.handle(idle(3))["ok"]
    assert busy_trucks(state) == [1, 2, 3]


def test_a_torn_last_line_is_dropped_and_other_damage_is_refused(kept):
    _, state = kept
    assert busy_trucks(state) == [1, 2]
    assert busy_trucks(state, lambda content: content[:-9]) == [1]
    assert busy_trucks(state, lambda content: content[:-9] + bytes(8) + b"\n") == [1]
    with pytest.raises(InputError, match="damaged"):
        busy_trucks(state, lambda content: content.replace(b'"truck": "1"}', b'"truck": "3"}'))


def test_an_event_that_cannot_be_saved_is_not_taken(kept, monkeypatch):
    def full(descriptor):
        raise OSError("No space left on device")

    dispatcher, state = kept
    with monkeypatch.context() as patch:
        patch.setattr(journal, "flush_to_disk", full)
        assert "could not be saved" in dispatcher.handle(idle(3))["error"]
    assert busy_trucks(state) == [1, 2]
    assert dispatcher.handle(idle(3))["task"]
    assert busy_trucks(state) == [1, 2, 3]


def test_each_event_empties_the_drives_cache_on_macos(kept, monkeypatch):
    dispatcher, state = kept
    flushed = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda file, _: flushed.append(os.fstat(file).st_size))
    assert dispatcher.handle(idle(3))["ok"]
    assert flushed == [state.stat().st_size]


def test_a_deleted_state_is_written_again(kept):
    dispatcher, state = kept
    state.unlink()
    assert dispatcher.handle(idle(4))["ok"]
    assert busy_trucks(state) == [1, 2, 4]


def test_a_failed_start_leaves_no_file(tmp_path):
    with pytest.raises(InputError, match="no policy"):
        Dispatcher(terminal(5, 4), "unheard-of", save=tmp_path / "state")
    assert not list(tmp_path.iterdir())


def test_threads_share_a_dispatcher(tmp_path):
    requests = [idle(truck) for truck in range(1, 61) for _ in range(4)]
    dispatcher = Dispatcher(terminal(20, 60), save=tmp_path / "state")
    with dispatcher, ThreadPoolExecutor(8) as threads:
        replies = list(threads.map(dispatcher.handle, requests))
    given = {reply["task"]: reply["truck"] for reply in replies if reply["ok"]}
    assert len(given) == sum(reply["ok"] for reply in replies) == 60
    repeats = [reply["first_reply"] for reply in replies if not reply["ok"]]
    assert all(given[reply["task"]] == reply["truck"] for reply in repeats)
