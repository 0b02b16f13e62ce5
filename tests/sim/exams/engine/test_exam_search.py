from dataclasses import replace
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest

from data import InputError
from data.formats import toronto
from pipelines.exams.solving import Method, solve
from rl.search import Budget, Searcher
from sim.exams import Enrolments, ExamProblem, check, load
from sim.exams.calendar import made_up_calendar
from sim.exams.engine.search import ExamSearch
from sim.exams.generator import University, generate_enrolments

SMALL = generate_enrolments(University(60, 400, 0, 3), 0)
PROBLEM = ExamProblem(SMALL, made_up_calendar(20))
OWN_RULE = Path(__file__).parents[4] / "examples/own_acceptance.py"


def searched(problem=PROBLEM, method="default", steps=200_000, **options):
    return solve(problem, steps=steps, method=method, workers=2, **options)


def of_pairs(pairs, periods, seats=np.inf, **rules):
    enrolments = Enrolments.of((str(n), exam) for n, exams in enumerate(pairs) for exam in exams)
    return ExamProblem(enrolments, made_up_calendar(periods, seats), **rules)


def test_it_finds_the_optimum_of_a_tiny_problem():
    problem = of_pairs(["ab", "abc", "cd", "de", "ae", "be", "de"], 5)
    every = (check(problem, periods) for periods in product(range(5), repeat=5))
    assert searched(problem).timetable.cost == min(t.cost for t in every if t.feasible)


@pytest.mark.parametrize(
    "method", ["default", "gain", "fitted-gd", "rl1+late", "rl3+gd", "sr+all-moves", str(OWN_RULE)]
)
def test_parts_combine_and_improve_on_the_first_timetable(method):
    first, last = searched(method=method, steps=1).timetable, searched(method=method).timetable
    assert last.feasible
    assert last.cost < 0.6 * first.cost


def test_late_acceptance_uses_its_whole_budget():
    costs = []
    searched(method="late", on_progress=lambda _, cost: costs.append(cost))
    assert costs[-1] < 0.97 * costs[len(costs) // 10]


@pytest.mark.parametrize("method", ["rl1-gd", "rl2-gd", "rl3-gd", "sr-gd"])
def test_the_papers_methods_work_their_way_out_of_a_random_timetable(method):
    problem = ExamProblem(SMALL, made_up_calendar(24, seats=SMALL.sizes.max()), "seats")
    first, last = searched(problem, method, 1).timetable, searched(problem, method).timetable
    assert last.cost < first.cost / 20


def test_a_seed_and_a_step_budget_repeat():
    one, same, other = (searched(seed=seed) for seed in (1, 1, 2))
    assert one.timetable.periods == same.timetable.periods != other.timetable.periods
    assert one.steps == 400_000


def test_tight_seats_pins_and_durations_all_hold():
    periods = made_up_calendar(20, seats=max(SMALL.sizes.max(), 1.08 * SMALL.sizes.sum() // 20))
    periods[::2] = [replace(period, minutes=60) for period in periods[::2]]
    rules = {"minutes": dict.fromkeys(range(8), 90), "pinned": {20: frozenset([3])}}
    timetable = searched(ExamProblem(SMALL, periods, "calendar", **rules), steps=10**6).timetable
    assert timetable.feasible
    assert timetable.periods[20] == 3
    assert all(period % 2 for period in timetable.periods[:8])


def test_replanning_moves_only_what_it_must_unless_changes_are_priced():
    earlier = dict(enumerate(searched(steps=1).timetable.periods))
    assert searched(replace(PROBLEM, earlier=earlier)).timetable.moved == []
    changed = replace(PROBLEM, earlier=earlier, forbidden={5: frozenset([earlier[5]])})
    forced, priced = (searched(replace(changed, change_points=p)).timetable for p in (None, 100))
    assert forced.feasible
    assert forced.moved == [5]
    assert priced.total + 100 * len(priced.moved) < forced.total


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        (of_pairs(combinations("abcd", 2), 3), "4 exams all clash with each other"),
        (of_pairs(["ab"], 1), "clash, and can both only be in period 0"),
        (of_pairs(["abc"], 2), "student 0 has 3 exams"),
        (of_pairs("aaab", 3, seats=2), "a has 3 students, and a period seats at most 2"),
        (of_pairs("aabbc", 2, seats=2), "need 5 seats, and can have only 4"),
        (
            of_pairs(["ab"], 3, pinned=dict.fromkeys([0, 1], frozenset([2]))),
            "a and b clash, and are both pinned",
        ),
        (of_pairs("a", 3, minutes={0: 200}), "a lasts 200 minutes"),
        (of_pairs("a", 3, pinned={0: frozenset()}), "pinned to two different times"),
    ],
)
def test_a_hopeless_problem_gets_its_cause(problem, cause):
    solution = searched(problem, steps=1000)
    assert not solution.timetable.feasible
    assert cause in solution.cause


def test_no_cause_is_made_up_and_the_attempt_is_the_best():
    solution = searched(of_pairs(["ab", "bc", "cd", "de", "ea"], 2), steps=10_000)
    assert (solution.cause, solution.timetable.clashes) == (None, 1)


def test_an_interrupt_keeps_the_best_timetable():
    def interrupt(progress, cost):
        raise KeyboardInterrupt

    solution = searched(steps=10**7, on_progress=interrupt)
    assert solution.interrupted
    assert solution.timetable.cost < 0.6 * searched(steps=1).timetable.cost


def test_a_rule_that_cannot_be_compiled_is_named(tmp_path):
    (tmp_path / "rule.py").write_text("def accept(cost):\n    return True\n")
    with pytest.raises(InputError, match=r"rule\.py: accept\(memory"):
        searched(method=Method(acceptance=str(tmp_path / "rule.py")))


@pytest.mark.slow
@pytest.mark.parametrize("name", toronto.PERIODS)
def test_every_toronto_instance_is_soon_clash_free(public_data, name):
    assert searched(load(public_data / f"toronto/{name}.stu"), steps=3 * 10**6).timetable.feasible


def test_light_exams_are_drawn_less_while_improvements_are_large():
    search, method = ExamSearch(PROBLEM), Method()
    searcher = Searcher(search, method, method.acceptance_rule(), Budget(steps=10**6), 0)
    light, shares = np.argsort(SMALL.sizes)[:20], []
    for progress in (0.1, 1.0):
        searcher.run_until(progress)
        drawn = search.model.draws[searcher.state.counts.totals["octave"][0]]
        assert set(drawn) == set(range(60))
        shares.append(np.isin(drawn, light).mean())
    assert shares[0] < 0.6 * shares[1]
