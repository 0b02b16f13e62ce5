"""The simulator's state, kept up to date from real events instead of from an agenda.

Every method checks all that it needs before it changes anything.
"""

from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from data import InputError
from data.errors import one_of
from sim.terminal.agenda import MAX_TRUCKS
from sim.terminal.candidates import open_candidates
from sim.terminal.changes import assign, begin_service, end_service
from sim.terminal.files import MAX_TASKS, route_fault
from sim.terminal.live.events import (
    Event,
    ServiceEnded,
    ServiceEvent,
    ServiceStarted,
    TasksAdded,
    TruckIdle,
    TruckIn,
    TruckOut,
)
from sim.terminal.model import Terminal
from sim.terminal.problem import Problem
from sim.terminal.state import (
    NONE,
    TRUCK,
    State,
    new_state,
)

Reply = dict[str, Any]
REPLIES_KEPT = 1000  # for a client that sends an event again


@dataclass
class LiveShift:
    terminal: Terminal
    state: State
    node_names: list[str]
    task_names: list[str]
    truck_names: list[str]
    leaving: list[str] = field(default_factory=list)  # go out of service when their tasks end
    waiting: dict[str, float] = field(default_factory=dict)  # when they asked and got no task
    answered: dict[str, Reply] = field(default_factory=dict)  # by fingerprint, oldest first

    @classmethod
    def start(cls, problem: Problem, seed: int) -> Self:
        """Trucks are named from 1, as in a schedule."""
        state = new_state(problem.terminal, problem.replay(1, seed).seeds[0])
        trucks = [str(number + 1) for number in range(problem.terminal.trucks)]
        return cls(problem.terminal, state, problem.node_names, problem.task_names, trucks)

    def rehearsal(self) -> tuple[Terminal, State]:
        """A made-up moment in this terminal, with one truck and a task for each crane."""
        cranes = self.terminal.cranes
        routes = np.array([(crane, cranes) for crane in range(cranes)])
        terminal = self.terminal._replace(trucks=1).with_routes(routes)[0]
        state = new_state(terminal)
        state.clock["truck"] = 0
        return terminal, state

    def copy(self) -> Self:
        """To try an event on. No event changes the terminal or the tasks' names in place."""
        return replace(
            self,
            state=State(*(rows.copy() for rows in self.state)),
            truck_names=self.truck_names.copy(),
            leaving=self.leaving.copy(),
            waiting=self.waiting.copy(),
            answered=self.answered.copy(),
        )

    def open_queues(self) -> list[int]:
        return open_candidates(self.terminal, self.state)

    def apply(self, event: Event) -> None:
        if event.time_s < (now_s := self.state.clock[0]["now_s"]):
            raise InputError(f"time_s {event.time_s:g} is before the last event's {now_s:g}")
        match event:
            case TruckIdle():
                self._ask(event)
            case ServiceStarted():
                self._start_service(event)
            case ServiceEnded():
                self._end_service(event)
            case TasksAdded():
                self._add_tasks(event)
            case TruckIn():
                self._add_truck(event)
            case TruckOut():
                self._retire_truck(event)
        self.state.clock["now_s"] = event.time_s

    def answer(self, event: Event, crane: int | None) -> Reply:
        """Finish an applied event. An idle truck gets the next task of `crane`, if there is one."""
        reply: Reply = {"ok": True}
        if isinstance(event, TruckIdle):
            reply |= {"truck": event.truck, **self._give_task(event, crane)}
        elif isinstance(event, TasksAdded):
            reply["waiting_trucks"] = list(self.waiting)
        self.answered[event.fingerprint()] = deepcopy(reply)
        if len(self.answered) > REPLIES_KEPT:
            del self.answered[next(iter(self.answered))]
        return reply

    def _give_task(self, event: TruckIdle, crane: int | None) -> Reply:
        if crane is None:
            self.waiting[event.truck] = event.time_s
            return {"task": None}
        truck_id = self._truck(event.truck)
        assign(self.terminal, self.state, truck_id, crane)
        self.waiting.pop(event.truck, None)
        task = self.state.trucks[truck_id]["job"]
        source, destination = (self.node_names[node] for node in self.terminal.routes[task])
        return {"task": self.task_names[task], "source": source, "destination": destination}

    def _ask(self, event: TruckIdle) -> None:
        truck_id = self._truck(event.truck)
        truck = self.state.trucks[truck_id]
        if truck["job"] != NONE:
            raise InputError(f"truck {event.truck} is on task {self.task_names[truck['task']]}")
        if self.waiting.get(event.truck) == event.time_s:
            raise InputError(f"truck {event.truck} has already asked at this time")
        if event.node:
            truck["node"] = self._node(event.node)
        self.state.clock["truck"] = truck_id

    def _start_service(self, event: ServiceStarted) -> None:
        truck_id = self._working_truck(event)
        truck = self.state.trucks[truck_id]
        node, name = truck["node"], self.node_names[truck["node"]]
        if (busy_with := self.state.stations[node]["truck"]) != NONE:
            raise InputError(f"{name} is already serving truck {self.truck_names[busy_with]}")
        if node == truck["crane"] and (first := self.state.cranes[node]["first"]) != truck_id:
            raise InputError(f"{name} must serve truck {self.truck_names[first]} first")
        if event.time_s < (ready_s := self.terminal.nodes[node]["ready_s"]):
            raise InputError(f"{name} is not ready until {ready_s:g} s")
        truck["arrive_s"] = min(truck["arrive_s"], event.time_s)
        self.state.clock["now_s"] = event.time_s
        begin_service(self.terminal, self.state, truck_id)

    def _end_service(self, event: ServiceEnded) -> None:
        truck_id = self._working_truck(event)
        if not self.state.trucks[truck_id]["serving"]:
            raise InputError(f"truck {event.truck} is not being served")
        self.state.clock["now_s"] = event.time_s
        end_service(self.terminal, self.state, truck_id)
        if event.truck in self.leaving and self.state.trucks[truck_id]["job"] == NONE:
            self.leaving.remove(event.truck)
            self._remove_truck(truck_id)

    def _add_tasks(self, event: TasksAdded) -> None:
        """Each goes to the end of its crane's queue."""
        if len(self.task_names) + len(event.tasks) > MAX_TASKS:
            raise InputError(f"a shift holds at most {MAX_TASKS:,} tasks")
        known, routes = set(self.task_names), []
        for new in event.tasks:
            routes.append((self._node(new.source), self._node(new.destination)))
            fault = route_fault(self.terminal, *routes[-1])
            if fault or new.task in known:
                raise InputError(f"task {new.task!r} {fault or 'is already known'}")
            known.add(new.task)
        old = self.terminal
        self.terminal, order = old.with_routes(np.vstack([old.routes, routes]))
        names = [*self.task_names, *(new.task for new in event.tasks)]
        self.task_names = [names[row] for row in order]
        trucks, moved = self.state.trucks, self.terminal.queue_start - old.queue_start
        trucks["job"] += np.where(trucks["job"] == NONE, 0, moved[trucks["crane"]])
        self.waiting = dict.fromkeys(self.waiting, -1.0)  # so that they may ask again at once

    def _add_truck(self, event: TruckIn) -> None:
        if event.truck in self.leaving:
            self.leaving.remove(event.truck)
            return
        if event.truck in self.truck_names:
            raise InputError(f"truck {event.truck} is already in service")
        if len(self.truck_names) == MAX_TRUCKS:
            raise InputError(f"at most {MAX_TRUCKS} trucks can be in service")
        truck = np.zeros(1, TRUCK)
        truck["job"] = NONE
        truck["node"] = self._node(event.node) if event.node else self.terminal.depot
        self.truck_names.append(event.truck)
        self._set_trucks(np.append(self.state.trucks, truck))

    def _retire_truck(self, event: TruckOut) -> None:
        truck_id = self._truck(event.truck)
        if event.truck in self.leaving:
            raise InputError(f"truck {event.truck} is already going out of service")
        if self.state.trucks[truck_id]["job"] == NONE:
            self._remove_truck(truck_id)
        else:
            self.leaving.append(event.truck)

    def _remove_truck(self, truck_id: int) -> None:
        self.waiting.pop(self.truck_names.pop(truck_id), None)
        self._set_trucks(np.delete(self.state.trucks, truck_id))
        _, trucks, cranes, stations, _ = self.state
        for links in (trucks["behind"], cranes["first"], cranes["last"], stations["truck"]):
            links[links > truck_id] -= 1

    def _set_trucks(self, trucks: np.ndarray) -> None:
        self.state = self.state._replace(trucks=trucks)
        self.terminal = self.terminal._replace(trucks=len(trucks))

    def _truck(self, name: str) -> int:
        if name not in self.truck_names:
            raise InputError(f"truck {name} is not in service")
        return self.truck_names.index(name)

    def _node(self, name: str) -> int:
        return self.node_names.index(one_of("node", self.node_names)(name))

    def _working_truck(self, event: ServiceEvent) -> int:
        truck_id = self._truck(event.truck)
        truck = self.state.trucks[truck_id]
        if truck["job"] == NONE:
            raise InputError(f"truck {event.truck} has no task")
        task, node = self.task_names[truck["job"]], self.node_names[truck["node"]]
        if event.task not in (None, task) or event.node not in (None, node):
            raise InputError(f"truck {event.truck} is due at {node} for task {task}")
        return truck_id
