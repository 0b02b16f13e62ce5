"""Benchmark live dispatch under faults.

One large shift is played twice. The first run is clean and in this process. The second goes over
HTTP, with events that are late, repeated or lost, and with a server that is killed and restarted.
Every container must still move exactly once.

A third run is a terminal that never closes. Its tasks keep coming, and neither the time for an
event nor the state file should grow with the tasks that it has finished.
"""

import json
import re
import subprocess
import tempfile
import threading
import time
from collections import deque
from collections.abc import Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection, HTTPException
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from data import random_stream
from pipelines.bench.live_port import Port, Post, Trouble
from pipelines.bench.timing import HEURAY
from pipelines.terminal.catalogue import DEFAULT_POLICY
from pipelines.terminal.live import Dispatcher
from sim.terminal import Problem
from sim.terminal.generator import BLOCK_ROWS, generate, grid_layout
from sim.terminal.live.shift import Reply
from sim.terminal.real_shift import with_parts

CLIENTS = 8
FAULTY_SHARE = 0.05  # of the events
ATTEMPTS = 5  # at sending one request
TRUCKS_PER_CRANE = 5
TASKS_PER_CRANE_HOUR = 28
NEAR_COLUMNS = 4  # of blocks, among which a crane's containers are stacked
CRANE_HOURS_PER_BREAKDOWN = 8
CRANE_HOURS_PER_CANCELLATION = 3
ENDLESS_CRANES, ENDLESS_TRUCKS = 4, 12
ENDLESS_POLICY = "least-wait"  # it is quick, so the times show the bookkeeping
ROUND_S = 600.0  # in which each truck of the endless shift does one task
TIMED_TASKS = 1_000  # at the start of that shift, and again at its end


def measure(
    seed: int,
    cranes: int = 30,
    hours: float = 8,
    kills: int = 20,
    policy: str = DEFAULT_POLICY,
    endless_tasks: int = 24_000,
) -> dict[str, float]:
    problem, trouble = shift(seed, cranes, hours)
    clean = Port(problem, trouble, in_process(Dispatcher(problem, policy, seed)), seed)
    clean.run()
    kill_at = random_stream(seed, "kills").choice(clean.events * 9 // 10, kills, replace=False)
    with tempfile.TemporaryDirectory() as folder:
        state = Path(folder, "shift.state")
        Dispatcher(problem, policy, seed, state).close()
        with closing(Server(state, set(kill_at.tolist()))) as server:
            faulty = Port(problem, replace(trouble, faulty_share=FAULTY_SHARE), server.post, seed)
            faulty.run()
            server_mb = psutil.Process(server.process.pid).memory_info().rss / 1e6
        tasks = Dispatcher.restore(state).status()["tasks"]
    figures = {
        "hours": faulty.end_s / 3600,
        "containers": len(problem.task_names),
        "cancelled": len(faulty.cancelled),
        "not_moved_exactly_once": faulty.misplaced + clean.misplaced,
        "left_open_by_the_server": tasks["waiting"] + tasks["under_way"],
        "events": faulty.events,
        "faulty_events": faulty.faults,
        "kills": server.kills,
        "clean_idle_s": clean.idle_s,
        "faulty_idle_s": faulty.idle_s,
        "more_idle_pct": 100 * (faulty.idle_s / clean.idle_s - 1),
        "server_mb": server_mb,
    }
    wall_ms, cpu_ms, is_decision = np.array(server.timings).T
    for name, rows in {"reply": slice(None), "decision": is_decision > 0}.items():
        for clock, times_ms in {"ms": wall_ms[rows], "cpu_ms": cpu_ms[rows]}.items():
            figures[f"median_{name}_{clock}"] = float(np.median(times_ms))
            figures[f"p99_{name}_{clock}"] = float(np.quantile(times_ms, 0.99))
    return figures | endless_shift(seed, endless_tasks)


def endless_shift(seed: int, tasks: int = 24_000) -> dict[str, float]:
    """The CPU time for an event and the state file's size, early on and after so many tasks.

    Each task is added by an event of its own, and is finished by its truck's next request.
    """
    layout = grid_layout(ENDLESS_CRANES, ENDLESS_CRANES)
    problem = generate("endless", *layout, [1] * ENDLESS_CRANES, ENDLESS_TRUCKS)
    events = _endless_events(problem.node_names, seed)
    figures: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as folder:
        state = Path(folder, "shift.state")
        with Dispatcher(problem, ENDLESS_POLICY, seed, state) as dispatcher:
            reply, done = None, 0
            for stage, until in {"early": min(TIMED_TASKS, tasks // 2), "late": tasks}.items():
                times_ms: deque[float] = deque(maxlen=2 * TIMED_TASKS)
                while done < until:
                    event = events.send(reply)
                    started_s = time.thread_time()
                    reply = dispatcher.handle(event)
                    times_ms.append(1000 * (time.thread_time() - started_s))
                    if not reply["ok"]:
                        raise RuntimeError(f"{event} was refused: {reply['error']}")
                    done += bool(event.get("finished"))
                dispatcher.save(state)
                figures |= {
                    f"endless_{stage}_tasks_done": dispatcher.status()["tasks"]["done"],
                    f"endless_{stage}_event_cpu_ms": float(np.mean(times_ms)),
                    f"endless_{stage}_state_kb": state.stat().st_size / 1e3,
                }
    return figures


def _endless_events(nodes: list[str], seed: int) -> Generator[Reply, Any, None]:
    """A new task and then a truck's request, for ever. It must be sent each event's reply."""
    cranes, blocks = nodes[:ENDLESS_CRANES], nodes[ENDLESS_CRANES:-1]
    rng = random_stream(seed, "endless")
    held: dict[int, str] = {}
    for number in count():
        time_s, truck = number * ROUND_S / ENDLESS_TRUCKS, 1 + number % ENDLESS_TRUCKS
        ends = cranes[number % len(cranes)], blocks[rng.integers(len(blocks))]
        source, destination = ends if number % 2 else reversed(ends)
        task = {"task": f"MSKU{number:07}", "source": source, "destination": destination}
        yield {"event": "tasks_added", "time_s": time_s, "tasks": [task]}
        request = {"event": "truck_idle", "time_s": time_s, "truck": truck}
        reply = yield request | {"finished": held.get(truck)}
        held[truck] = reply["task"]


def shift(seed: int, cranes: int, hours: float) -> tuple[Problem, Trouble]:
    """A large real shift, and the breakdowns and cancellations that befall it."""
    queues = [round(TASKS_PER_CRANE_HOUR * hours)] * cranes
    problem = generate("large", *grid_layout(cranes, cranes), queues, TRUCKS_PER_CRANE * cranes)
    # A ship's containers are stacked near it, not anywhere along kilometres of quay.
    routes, rng = problem.terminal.routes, random_stream(seed, "blocks")
    nearest = np.clip(routes.min(axis=1).astype(int) - NEAR_COLUMNS // 2, 0, cranes - NEAR_COLUMNS)
    row, column = rng.integers((BLOCK_ROWS, NEAR_COLUMNS), size=(len(routes), 2)).T
    routes[routes >= cranes] = cranes * (1 + row) + nearest + column
    parts = "vessels", "twins", "pauses", "yard-moves"
    problem = with_parts(replace(problem, varied_blocks=False), parts, rng)
    mishaps = CRANE_HOURS_PER_BREAKDOWN, CRANE_HOURS_PER_CANCELLATION
    breakdowns, cancellations = (max(3, round(cranes * hours / each)) for each in mishaps)
    return problem, Trouble(3600 * hours, breakdowns, cancellations)


def in_process(dispatcher: Dispatcher) -> Post:
    def post(sender: str, message: Reply) -> Future[Reply]:
        reply: Future[Reply] = Future()
        reply.set_result(dispatcher.handle(message))
        return reply

    return post


class Server:
    """Runs `heuray terminal live --port` and its clients.

    The requests whose numbers are in `kill_at` kill the server while it answers, and restart it.
    """

    def __init__(self, state: Path, kill_at: set[int]) -> None:
        self.timings: list[tuple[float, float, bool]] = []  # wall, CPU, and whether a truck asked
        self.kills = 0
        self._requests = 0
        self._state = state
        self._kill_at = kill_at
        self._lock = threading.Lock()  # a restart holds it, so that clients wait for the new server
        self._clients = [ThreadPoolExecutor(1) for _ in range(CLIENTS)]
        self._start()

    def post(self, sender: str, message: Reply) -> Future[Reply]:
        client = int(sender) % CLIENTS
        return self._clients[client].submit(self._until_answered, client, message)

    def close(self) -> None:
        for client in self._clients:
            client.shutdown(cancel_futures=True)
        self._kill()

    def _until_answered(self, client: int, message: Reply) -> Reply:
        for _ in range(ATTEMPTS):
            with self._lock:
                connection, kills = self._connections[client], self.kills
                kills_it = self._requests in self._kill_at
                self._requests += 1
            try:
                started_s = time.perf_counter()
                try:
                    connection.request("POST", "/events", json.dumps(message).encode())
                finally:
                    if kills_it:
                        self._restart()
                response = connection.getresponse()
                reply = json.load(response)
            except (OSError, HTTPException):
                connection.close()
                continue
            if kills == self.kills:
                wall_ms = 1000 * (time.perf_counter() - started_s)
                cpu_ms = float(response.headers["Server-Timing"].removeprefix("cpu;dur="))
                self.timings.append((wall_ms, cpu_ms, "reason" in reply))
            return reply
        raise ConnectionError(f"the server did not answer {message}")

    def _restart(self) -> None:
        with self._lock:
            time.sleep(self.kills % 4 / 2000)  # so as to hit it before, in and after its write
            self.kills += 1
            self._kill()
            self._start()

    def _start(self) -> None:
        command = [*HEURAY, "terminal", "live", "--restore", str(self._state), "--port", "0"]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        said = ""
        for line in self.process.stderr or ():
            if address := re.search(r"http://([\d.:]+)/", line):
                self._connections = [HTTPConnection(address[1]) for _ in range(CLIENTS)]
                return
            said += line
        raise ConnectionError(f"the server did not start: {said}")

    def _kill(self) -> None:
        self.process.kill()
        self.process.communicate()
