import numpy as np
import pytest

from data import InputError
from sim.terminal.files import read_problem

NODES = "node,kind,x_m,y_m\nD,depot,0,300\n007,yard,0,200\nCR07,quay,0,0\nCR08,Quay,100,0\n"
TASKS = "task,source,destination\n1,007,CR08\n2,CR07,007\n3,007,CR08\n"


@pytest.fixture
def read(tmp_path):
    def read(tasks=TASKS, nodes=NODES, trucks=2, **options):
        (tmp_path / "tasks.csv").write_text(tasks)
        (tmp_path / "nodes.csv").write_text(nodes)
        return read_problem(tmp_path / "tasks.csv", tmp_path / "nodes.csv", trucks, **options)

    return read


def test_work_queues_keep_the_order_of_the_file(read):
    problem = read(speed_m_per_s=10)
    assert problem.node_names == ["CR07", "CR08", "007", "D"]
    assert problem.task_names == ["2", "1", "3"]
    assert problem.terminal.queue_start.tolist() == [0, 1, 3]
    assert problem.terminal.travel_s[2, 1] == 30


def test_actual_times_are_replayed_but_never_expected(read):
    problem = read("task,source,destination,source_service_s\n1,007,CR08,999\n2,CR07,007,\n")
    times_s = problem.replay(5).futures.service_s
    assert (times_s[:, 1, 0] == 999).all()
    assert len(np.unique(times_s[:, 0, 0])) == 5
    assert problem.draw("tuning", 5).futures.service_s.max() <= 180
    assert (problem.terminal.nodes["service_s"] == 120).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tasks": TASKS + "4,CR7,007\n"}, "tasks.csv, row 5: unknown source 'CR7'; did you mean"),
        ({"tasks": TASKS + "4,007,007\n"}, "row 5: task '4' has no quay crane"),
        ({"tasks": TASKS + "4,CR07,CR08\n"}, "row 5: task '4' has a quay crane at both ends"),
        ({"tasks": TASKS + "4,CR07,D\n"}, "row 5: task '4' has the depot"),
        ({"tasks": TASKS + "3,CR07,007\n"}, "row 5: task '3' is already in row 4"),
        ({"tasks": "task,source,destination,source_service_s\n1,007,CR08,-5\n"}, "-5 is negative"),
        ({"tasks": ""}, "tasks.csv: the file is empty"),
        ({"nodes": NODES + "X,ship,0,0\n"}, "nodes.csv, row 6: unknown kind 'ship'"),
        ({"nodes": NODES + "E,depot,0,0\n"}, "exactly one depot"),
        ({"trucks": 0}, "trucks must be from 1"),
        ({"speed_m_per_s": float("nan")}, "speed must be"),
    ],
)
def test_bad_input_names_its_cause(read, change, message):
    with pytest.raises(InputError, match=message):
        read(**change)
