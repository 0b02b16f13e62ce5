import numpy as np
import pytest

from data import InputError
from sim.terminal.files.reading import read_problem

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


@pytest.mark.parametrize(
    "header", ["Container,From,To", "Container No,Origin,Destination", "task,from,to"]
)
def test_a_work_list_may_have_the_usual_titles(read, header):
    theirs, ours = read(TASKS.replace("task,source,destination", header)), read()
    assert theirs.task_names == ours.task_names
    assert theirs.terminal.routes.tolist() == ours.terminal.routes.tolist()


def test_those_titles_are_not_read_beside_our_own(read):
    problem = read(
        "Container,From,To\n"
        "container,container,from_id,to,task,source,destination\n"
        "A,20,x,Oslo,1,007,CR08\nA,40,y,Cork,2,007,CR08\n"
    )
    assert (problem.task_names, problem.terminal.routes.tolist()) == (["1", "2"], [[2, 1]] * 2)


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
        ({"tasks": "task,source,destination\n4,007,007\n"}, "no task has a quay crane"),
        ({"tasks": TASKS + "4,CR07,CR08\n"}, "row 5: task '4' has a quay crane at both ends"),
        ({"tasks": TASKS + "4,CR07,D\n"}, "row 5: task '4' has the depot"),
        ({"tasks": TASKS + "3,CR07,007\n"}, "row 5: task '3' is already in row 4"),
        ({"tasks": "task,source,destination,source_service_s\n1,007,CR08,-5\n"}, "-5 is negative"),
        ({"tasks": ""}, "tasks.csv: the file is empty"),
        ({"nodes": NODES + "X,ship,0,0\n"}, "nodes.csv, row 6: unknown kind 'ship'"),
        ({"nodes": NODES + "E,depot,0,0\n"}, "exactly one depot"),
        ({"trucks": 0}, "trucks must be from 1"),
        ({"trucks": 2.5}, "trucks: .* integer"),
        ({"speed_m_per_s": float("nan")}, "speed must be"),
    ],
)
def test_bad_input_names_its_cause(read, change, message):
    with pytest.raises(InputError, match=message):
        read(**change)


def numbered(title, *places):
    routes = ("A,CR07,007", "B,CR07,007", "C,CR07,007", "D,007,CR08")
    rows = [f"{route},{place}" for route, place in zip(routes, places, strict=True)]
    return "\n".join([f"task,source,destination,{title}", *rows])


@pytest.mark.parametrize("title", ["seq", "Sequence", "Seq No"])
def test_sequence_orders_each_queue(read, title):
    assert read(numbered(title, 10, 1, 9, 1)).task_names == ["B", "C", "A", "D"]


def test_actual_times_follow_their_tasks_into_sequence(read):
    problem = read(numbered("seq,source_service_s", "3,30", "1,10", "2,20", "1,40"))
    assert problem.actual_s[:, 0].tolist() == [10, 20, 30, 40]


@pytest.mark.parametrize("places", [(3, 1, 2, 1), (30, 10, 20, 10), (4, 1, 3, 2), (2, 0, 1, 0)])
def test_an_order_under_another_title_must_be_settled(read, places):
    tasks = numbered("Reihenfolge", *places)
    with pytest.raises(InputError, match="'sequence': 'Reihenfolge'"):
        read(tasks)
    assert read(tasks, columns={"sequence": "Reihenfolge"}).task_names == ["B", "C", "A", "D"]
    assert read(tasks, columns=["sequence="]).task_names == ["A", "B", "C", "D"]


@pytest.mark.parametrize("cells", [(1, 2, 3, 1), (40, 20, 40, 20), (28100, 9000, 17500, 4000)])
def test_numbers_that_give_no_other_order_are_left_unused(read, cells):
    assert read(numbered("size", *cells)).task_names == ["A", "B", "C", "D"]


@pytest.mark.parametrize(
    ("places", "message"),
    [
        ((1, 2, 1, 1), "row 4: this crane already has sequence 1, in row 2"),
        ((1, "", 2, 1), "empty"),
    ],
)
def test_a_sequence_with_a_tie_or_a_hole_is_refused(read, places, message):
    with pytest.raises(InputError, match=message):
        read(numbered("seq", *places))


def ready_at(first, second):
    return (
        f"node,kind,x_m,y_m,ready_s\nCR07,quay,0,0,{first}\nCR08,quay,9,0,{second}\n"
        "007,yard,0,9,\nD,depot,9,9,0\n"
    )


@pytest.mark.parametrize("times", [("0600", "0730"), ("1400", "0030"), ("06.00", "7.30")])
def test_clock_times_are_not_taken_for_seconds(read, times):
    with pytest.raises(InputError, match="may be a time on the clock"):
        read(nodes=ready_at(*times))


@pytest.mark.parametrize("times", [("600", "730"), ("0600", "0795"), ("0.5", "0")])
def test_seconds_that_are_no_clock_times_are_read(read, times):
    ready_s = read(nodes=ready_at(*times)).terminal.nodes["ready_s"]
    assert ready_s[:2].tolist() == list(map(float, times))
