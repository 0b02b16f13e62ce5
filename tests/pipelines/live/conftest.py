import pytest

from pipelines import Dispatcher
from sim.terminal import read_problem

NODES = """node,kind,x_m,y_m
QC1,quay,0,0
QC2,quay,150,0
Y1,yard,0,550
Y2,yard,150,550
DEPOT,depot,0,275
"""


class Desk:
    """Sends events to a dispatcher. A lift takes 120 s, and from QC1 to Y1 is 100 s."""

    def __init__(self, dispatcher, state):
        self.dispatcher, self.state = dispatcher, state

    def send(self, time_s, event, truck=None, **more):
        return self.dispatcher.handle({"event": event, "time_s": time_s, **more} | truck_of(truck))

    def __call__(self, *args, **more):
        reply = self.send(*args, **more)
        assert reply["ok"], reply
        return reply

    def refusal(self, *args, **more):
        before = self.state.read_bytes(), self.status()
        reply = self.send(*args, **more)
        assert not reply["ok"], reply
        assert (self.state.read_bytes(), self.status()) == before
        return reply["error"]

    def add(self, time_s, *rows):
        return self(time_s, "tasks_added", tasks=self.tasks(*rows))

    def tasks(self, *rows):
        keys = ("task", "source", "destination", "twin", "vessel")
        return [dict(zip(keys, row.split(), strict=False)) for row in rows]

    def status(self):
        return self.dispatcher.status()


def truck_of(truck):
    return {"truck": truck} if truck else {}


@pytest.fixture
def open_desk(tmp_path):
    """Whatever a test does, its journal must give the shift that it leaves."""
    desks, layout = [], tmp_path / "nodes.csv"
    layout.write_text(NODES)

    def open_(problem=None, **options):
        problem, state = problem or read_problem(None, layout, 4, **options), tmp_path / "state"
        desks.append(Desk(Dispatcher(problem, "least-wait", save=state), state))
        return desks[-1]

    yield open_
    for desk in desks:
        (tmp_path / "killed").write_bytes(desk.state.read_bytes())
        desk.dispatcher.close()
        Dispatcher.restore(tmp_path / "killed").save(tmp_path / "replayed")
        assert (tmp_path / "replayed").read_bytes() == desk.state.read_bytes()


@pytest.fixture
def desk(open_desk):
    return open_desk()
