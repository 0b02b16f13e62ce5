"""The files of a real shift: vessels, twins, bays, pauses, outside trucks and clock times."""

from datetime import datetime

import numpy as np
import pytest

from data import InputError
from sim.terminal import read_problem

NODES = "node,kind,x_m,y_m\nQ1,quay,0,0\nQ2,quay,150,0\nA,yard,0,200\nB,yard,150,200\nD,depot,0,9\n"
Q1, Q2, A, B, D = range(5)
TASKS = "task,source,destination\n1,Q1,A\n2,B,Q2\n"


@pytest.fixture
def read(tmp_path):
    def read(tasks=TASKS, layout=NODES, **options):
        options |= {"tasks": tasks, "layout": layout}
        for name in options.keys() & {"tasks", "layout", "pauses", "outside_trucks", "service_log"}:
            (tmp_path / f"{name}.csv").write_text(options[name])
            options[name] = tmp_path / f"{name}.csv"
        return read_problem(trucks=2, **options)

    return read


def tasks(titles, *rows):
    return "\n".join([f"task,source,destination,{titles}", *rows])


def ready(*times):
    header, *rows = NODES.splitlines()
    cells = [*times, *[""] * (len(rows) - len(times))]
    return "\n".join([f"{header},ready", *map(",".join, zip(rows, cells, strict=True))])


def test_twins_become_one_job_in_the_place_of_the_first(read):
    rows = "a,Q1,A,x,3,50", "m,A,B,,4,", "b,Q1,A,,5,", "c,Q1,B,x,6,70", "d,B,Q2,y,,", "e,A,Q2,y,,"
    problem = read(tasks("twin,destination_bay,source_service_s", *rows))
    assert problem.task_names == list("acbdem")
    routes = [[Q1, B, A], [Q1, A, D], [B, Q2, A], [A, B, D]]
    assert problem.terminal.routes.tolist() == routes
    assert problem.terminal.queue_start.tolist() == [0, 2, 3]
    assert problem.terminal.jobs["bays"].tolist() == [[0, 6, 3], [0, 5, 0], [0, 0, 0], [0, 4, 0]]
    assert problem.actual_s[0, 0] == 70


def test_twins_may_share_a_sequence_and_yard_moves_need_none(read):
    rows = "m,A,B,,", "a,Q1,A,2,x", "b,Q1,A,2,x", "c,Q1,A,1,lone", "n,B,A,,"
    problem = read(tasks("sequence,twin", *rows))
    assert problem.task_names == list("cabmn")
    assert problem.terminal.twins.tolist() == [False, True, False, False]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            ("a,Q1,A,x,V", "b,Q1,A,x,V", "c,Q1,A,x,V"),
            "row 4: twin 'x', first in row 2, has 3 tasks",
        ),
        (("a,Q1,A,x,V", "b,Q2,A,x,V"), "row 3: twin 'x', first in row 2, has two quay cranes"),
        (("a,Q1,A,x,V", "b,A,Q1,x,V"), "has a load and a discharge"),
        (("a,Q1,A,x,V", "b,A,B,x,"), "has a move from yard to yard"),
        (("a,Q1,A,x,V", "b,Q1,A,x,W"), "has two vessels"),
        (("a,Q1,A,,Ada", "b,Q1,A,,ADA"), "row 3: vessel 'ADA' may be 'Ada'"),
        (("a,Q1,A,,V", "b,Q1,A,,"), "row 3: vessel is empty"),
    ],
)
def test_impossible_twins_and_vessels_are_refused(read, rows, message):
    with pytest.raises(InputError, match=message):
        read(tasks("twin,vessel", *rows))


def test_deadlines_come_from_tasks_unless_an_option_gives_them(read):
    file = tasks(
        "Vessel Name,deadline", "a,Q2,A,Ada,", "b,Q2,A,Ada,01:30", "c,Q1,A,Bea,", "m,A,B,,"
    )
    problem = read(file, start="22:00")
    assert problem.vessel_names == ("Ada", "Bea")
    assert problem.terminal.vessels.tolist() == [(12600, 2), (np.inf, 1)]
    for deadlines in ({"Ada": "23:00", "Bea": 900}, ["Bea=900s", "23:00"]):
        vessels = read(file, start="22:00", deadlines=deadlines).terminal.vessels
        assert vessels["deadline_s"].tolist() == [3600, 900]
    assert read(deadlines=["500"]).terminal.vessels.tolist() == [(500, 2)]


def test_other_columns_leave_a_terminal_plain(read):
    problem = read(tasks("destination_area,bay,,bay", "1,Q1,A,North,07,x,#N/A"))
    assert problem.replay(1).specialised().plain
    assert problem.own_columns == (
        ("destination_area", ["North"]),
        ("bay", ["07"]),
        ("column_6", ["x"]),
        ("bay", ["#N/A"]),
    )


@pytest.mark.parametrize(
    ("start", "pause"),
    [
        ("22:00", "23:45,00:15"),
        ("10 pm", "11:45 PM,12:15 AM"),
        ("2200", "2345,0015"),
        ("22.00", "23h45,0:15:00"),
        ("2027-03-01T22:00", "2027-03-01 23:45:00,2027-03-02T00:15+01:00"),
        ("2027-03-01T22:00+01:00", "2027-03-01T22:45:00.000Z,2027-03-01 23:15 UTC"),
        ("2027-03-01T22:00-03:30", "23:45,2027-03-02T01:15-0230"),
        ("2027-03-01 22:00", "01/03/2027 23:45,02/03/2027 00:15"),
        (datetime(2027, 3, 1, 22), "03/01/2027 23:45,00:15"),
    ],
)
def test_a_pause_over_midnight_in_any_spelling(read, start, pause):
    problem = read(start=start, pauses=f"crane,Start Time,End Time\nQ2,{pause}\n")
    assert problem.terminal.listed_pauses() == [(Q2, 6300, 8100)]


def test_a_pause_may_be_under_way_and_for_a_kind_of_crane(read):
    problem = read(start="06:00", pauses="node,start,end\nyard,05:50,06:10\nQ1,05:00,05:30\n")
    assert problem.terminal.listed_pauses() == [(Q1, 82800, 84600), (A, 0, 600), (B, 0, 600)]


@pytest.mark.parametrize(("ours", "end_s"), [("end", 3600), ("end_s", 1300)])
def test_a_chosen_column_is_on_the_clock_or_in_seconds_as_its_name_says(read, ours, end_s):
    problem = read(start="12:00", pauses="node,start_s,bis\nA,60,1300\n", columns={ours: "bis"})
    assert problem.terminal.listed_pauses() == [(A, 60, end_s)]


@pytest.mark.parametrize(
    ("times", "start", "ready_s"),
    [
        (("00:30", "23:00"), "23:00:00", [5400, 0]),
        (("07:00", "", "", "", "06:00"), "06:00:00", [3600, 0]),
        (("01/03/2027 23:00", "02/03/2027 00:30"), "2027-03-01 23:00:00", [0, 5400]),
    ],
)
def test_the_shift_starts_at_the_first_ready_time(read, times, start, ready_s):
    problem = read(layout=ready(*times))
    assert problem.clock.stamp(0) == start
    assert problem.terminal.nodes["ready_s"][:2].tolist() == ready_s


def test_a_crane_that_is_ready_before_the_start_is_not_a_day_late(read):
    problem = read(layout=ready("06:00", "11:30"), start="11:00")
    assert problem.terminal.nodes["ready_s"][:2].tolist() == [0, 1800]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"pauses": "node,start_s,end_s\nQ1,900,600\n"}, "row 2: the pause ends at 600, before it"),
        ({"pauses": "node,start,end\nQ1,12:30,12:00\n", "start": "6:00"}, "before it starts"),
        ({"pauses": "node,start,end\nQ1,12:00,12:30\n"}, "nothing says when the shift starts"),
        ({"pauses": "node,start,end\nQ1,600,900\n", "start": "6:00"}, "'600' is no clock time"),
        ({"pauses": "node,start,end\nQ1,0.25,0.50\n", "start": "6:00"}, "is no clock time"),
        ({"pauses": "node,start_s,end_s\nQ1,12:00,12:30\n"}, "drop the _s"),
        ({"pauses": "node,start_s,end_s\nQ1,1,2\nQ1,5,\n"}, "row 3: end is empty"),
        ({"pauses": "node,start_s,end_s\nQ1,1798877400,1798879200\n"}, "looks like Unix time"),
        ({"tasks": tasks("deadline_s", "a,Q1,A,1798877400000")}, "row 2: .* looks like Unix time"),
        ({"pauses": "node,start_s\nQ1,5\n"}, "need a column end_s"),
        ({"pauses": "node,start_s,end_s\nD,1,2\n"}, "unknown node 'D'"),
        ({"layout": ready("07:30")}, "nothing says when the shift starts"),
        ({"layout": ready(*["01/03/2027 06:00"] * 2)}, "its day or its month first"),
        ({"layout": ready("2027-03-01 06:00"), "start": "06:00"}, "has a date, and the shift has"),
        ({"start": "25:00"}, "`start` '25:00' is no clock time"),
        ({"outside_trucks": "node,per_hour\nQ1,5\n"}, "'Q1' is no yard block"),
        ({"outside_trucks": "node,per_hour\nA,27\n"}, "must be under 27"),
        ({"outside_trucks": "node,per_hour\nA,2\nA,3\n"}, "already in row 2"),
        ({"swap_window": -1}, "must be from 0"),
        ({"deadlines": {"Ada": 5}}, "unknown vessel 'Ada'"),
        ({"deadlines": ["1400"], "start": "06:00"}, "may be on the clock"),
        (
            {"deadlines": ["2027-03-01 05:00"], "start": "2027-03-01 06:00"},
            "is not after the start",
        ),
        ({"tasks": tasks("deadline_s", "a,Q1,A,50", "b,Q1,A,60")}, "a vessel has one deadline"),
        ({"service_log": "node,service_s\nQ1,90\nq-02,80\n"}, "row 3: unknown node 'q-02'"),
    ],
)
def test_bad_input_names_its_cause(read, files, message):
    with pytest.raises(InputError, match=message):
        read(**files)


def test_a_move_history_fits_as_its_cranes_working_times_do(read):
    history = """Equipment,Container,Start Time,End Time
    Q1,C1,01/03/2027 11:50:00,01/03/2027 11:51:30
    TT07,C1,01/03/2027 11:51:30,n/a
    Q1,C2,01/03/2027 11:59:00,01/03/2027 12:31:00
    Q1,C3,01/03/2027 23:59:10,02/03/2027 00:00:50
    Q1,C4,02/03/2027 02:59:00,02/03/2027 02:00:20
    Q1,C5,02/03/2027 08:00:00,05/03/2027 08:00:00
    Q1,C6,05/03/2027 09:00:00,05/03/2027 09:01:35
    Q1,C7,05/03/2027 09:10:00,05/03/2027 09:11:25
    Q1,C8,05/03/2027 09:20:00,
    """
    clean = "node,service_s\nQ1,90\nQ1,100\nQ1,80\nQ1,95\nQ1,85\n"
    fitted, expected = (read(service_log=log).terminal.nodes for log in (history, clean))
    assert fitted.tolist() == expected.tolist()
    assert fitted["service_s"][Q1] == 90


def test_utc_is_not_taken_for_the_terminals_own_time(read):
    pauses = "node,start,end\nQ1,2027-03-01T22:45Z,2027-03-01T23:15Z\n"
    with pytest.raises(InputError, match=r"row 2: .* is in UTC, and the shift has no zone"):
        read(start="2027-03-01 22:00", pauses=pauses)


def test_offsets_carry_a_shift_and_its_log_into_summer_time(read):
    log = "node,start,end\nQ1,2027-03-28T01:59:00+01:00,2027-03-28T03:00:30+02:00\n"
    problem = read(
        layout=ready("2027-03-28T01:30+01:00", "2027-03-28T03:30+02:00"), service_log=log
    )
    assert problem.clock.stamp(0) == "2027-03-28 01:30:00+01:00"
    assert problem.terminal.nodes[["ready_s", "service_s"]][:2].tolist() == [(0, 90), (3600, 90)]


def test_a_planners_own_words_for_bays_and_pauses(read):
    problem = read(
        "Container,From,To,From Bay,To Bay\n1,Q1,A,,7\n2,B,Q2,9,\n",
        pauses="Crane,From,To\nQuay,06:10,06:20\n",
        start="06:00",
    )
    assert problem.terminal.jobs["bays"][:, :2].tolist() == [[0, 7], [9, 0]]
    assert problem.terminal.listed_pauses() == [(Q1, 600, 1200), (Q2, 600, 1200)]
