import base64
import csv
import re
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import font_manager, get_data_path

from matching.methods import METHODS
from pipelines.matching.answer import answer as matching_answer
from pipelines.matching.charts import gap_against_time, gap_by_size, gaps
from pipelines.matching.evaluation import Evaluation
from pipelines.matching.meanings import MEANINGS
from pipelines.report import Section, Table, new_figure, palette, ranking_chart, write_report
from pipelines.results import Results
from pipelines.statistics import paired
from pipelines.study.curves import policy_curves
from pipelines.study.findings import Findings
from pipelines.study.training import Trained
from pipelines.terminal import tables
from pipelines.terminal.catalogue import BUILT_IN
from pipelines.terminal.meanings import meaning
from pipelines.tours import fonts, picture
from pipelines.tours.experiment import standings
from pipelines.tours.fonts import families_for
from pipelines.tours.meanings import meaning as tour_meaning
from pipelines.tours.section import tour_section
from rl.selection import Selected
from sim.decisions.problem import Objective
from sim.terminal.generator import dataset
from sim.tours import method_names

SPREAD = np.linspace(0.9, 1.1, 20)


def decoded(uri):
    return base64.b64decode(uri.partition(",")[2]).decode("utf-8-sig")


def texts(chart):
    return [
        each.text
        for each in ElementTree.fromstring(decoded(chart.data_uri())).iterfind(".//{*}text")
    ]


def results(dataset="d", **methods):
    common = {"dataset": dataset, "seed": 0, "instance": np.arange(20), "feasible": True}
    return Results.joined(
        Results.of(method=name, **{"seconds": 1.0} | common | own) for name, own in methods.items()
    )


def test_a_table_is_saved_with_figures_as_numbers_and_names_as_text(tmp_path):
    rows = [
        ["=1+1", "-1,234.5 [-2,000.0, +3.0]", "12 µs", "007", "@a"],
        ["東京, 2", "", "n/a", "8", "-2+3"],
    ]
    table = Table("<T>", ["name", "cost", "time", "room", "+note"], rows)
    write_report(tmp_path / "page.html", [Section("s", "a", [table])])
    [uri] = re.findall(
        r'download="&lt;T&gt;.csv" href="(.*?)"', (tmp_path / "page.html").read_text("utf-8")
    )
    assert list(csv.reader(decoded(uri).splitlines())) == [
        ["name", "cost", "cost low", "cost high", "time (µs)", "room", "'+note"],
        ["'=1+1", "-1234.5", "-2000.0", "3.0", "12", "007", "'@a"],
        ["東京, 2", "", "", "", "", "8", "'-2+3"],
    ]


@pytest.mark.filterwarnings("error")
def test_the_browser_sets_a_name_in_any_script():
    values = {"東京": 1.0, "दिल्ली": 2.0, "<b>$^$": np.nan}
    assert {*values, "n/a"} <= set(texts(ranking_chart("", values, palette(values), None)))


def test_a_png_never_draws_boxes_for_a_name():
    assert families_for("Αθήνα Київ") == ["DejaVu Sans"]
    assert families_for("\U0010fff0") is None


def test_a_font_installed_after_the_first_picture_is_found(monkeypatch):
    maths = Path(get_data_path(), "fonts", "ttf", "STIXGeneral.ttf")
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [])
    monkeypatch.setattr(font_manager, "findfont", lambda _: maths.with_name("DejaVuSans.ttf"))
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [maths])
    monkeypatch.setattr(fonts, "_system_fonts", fonts._system_fonts.__wrapped__)
    mixed = "\N{ARMENIAN CAPITAL LETTER AYB} \N{MATHEMATICAL BOLD CAPITAL A}"  # no font has both
    assert families_for(mixed) == ["STIXGeneral", "DejaVu Sans"]
    assert str(maths) in {font.fname for font in font_manager.fontManager.ttflist}


def test_a_name_that_no_font_has_is_left_out_aloud(caplog):
    _, axes = new_figure()
    picture._name_stops(axes, ["Depot", "\U0010fff0"], np.zeros((2, 2)))
    assert [label.get_text() for label in axes.texts] == ["0: Depot", "1"]
    assert "No installed font" in caplog.text


def test_a_page_of_one_section_says_its_title_once(tmp_path):
    sections = [Section("Fleet <1>", "a"), Section("Tours", "b")]
    for count, heading, times in (1, "Fleet &lt;1&gt;", 1), (2, "heuray report", 2):
        write_report(tmp_path / "page.html", sections[:count])
        body = (tmp_path / "page.html").read_text("utf-8").partition("<body>")[2]
        assert f"<h1>{heading}</h1>" in body
        assert body.count("Fleet") == times


def test_words_stand_to_the_left_and_figures_to_the_right():
    rows = [["1", "Physics 2", "-3.5", "n/a"], ["2", "東京", "", "4 of 9"]]
    assert Table("", list("abcd"), rows).text_columns() == [True, True, False, False]


def test_a_learning_curve_names_its_baseline_and_shows_a_learner_far_below_it():
    history = [{"episodes": 100 * n, "cost_saved_pct": -400 / n} for n in (1, 2, 3)]
    record = Selected(None, Objective(baseline="first-fit"), history[-1], history)
    run = Trained(SimpleNamespace(name="drl"), record, Path(), 1)
    [axes] = policy_curves([run], "bins", palette(["first-fit"]), "first-fit").figure.axes
    assert "against first-fit" in axes.get_ylabel()
    assert -400 < axes.get_ylim()[0] < -200


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ([160, 170], "65.0% more (95% interval 1.5% to 128.5%)"),
        ([49, 51], "50.0% less (95% interval 37.3% to 62.7%)"),
        ([98, 100], "1.0% less (95% interval 13.7% less to 11.7% more)"),
    ],
)
def test_a_loss_is_no_negative_saving(values, words):
    assert paired(np.array(values), np.array([100, 100])).share() == words


def test_dispatch_is_told_in_minutes_and_moves_and_a_loser_is_not_advised():
    def shifts(idle_s, makespan_s, moves):
        return {"cost": idle_s * SPREAD, "makespan_s": makespan_s, "moves_per_crane_hour": moves}

    test = results(
        mch=shifts(1000, 3000, 25), good=shifts(800, 2700, 28), bad=shifts(1650, 3600, 20)
    )
    good, bad = (tables.answer(dataset("small"), test, name) for name in ("good", "bad"))
    assert re.match(
        r"Use good\..* 45.0 minutes, against 50.0 .* 28.0 moves an hour against 25.0", good
    )
    assert re.match(r"Keep mch.* idles 65.0% more", bad)


def test_exact_matchers_are_one_answer_and_a_matcher_keeps_its_colour():
    def plans(cost, seconds):
        measures = {"optimal_cost": 10, "optimal_empty_km": 4, "served": 3, "vehicles": 5}
        return measures | {"cost": cost, "empty_km": cost - 6, "seconds": seconds}

    table = results(greedy=plans(11.0, 1e-6), cbc=plans(10.0, 1e-2), jvc=plans(10 + 1e-12, 1e-5))
    evaluation, colours = Evaluation(table), palette(table.methods)
    words = matching_answer(evaluation, "a test", "jvc")
    assert words.startswith("Use jvc, an exact solver. jvc and cbc tie")
    assert "Greedy serves 3.00 riders for 5.00 km of empty driving" in words
    first = gaps(evaluation, colours)
    assert texts(first)[:3] == ["jvc, cbc", "(recommended)", "greedy"]
    assert colours["greedy"] in decoded(first.data_uri())
    for chart in gap_against_time(evaluation, colours), gap_by_size(evaluation, colours):
        drawn = {line.get_label(): line.get_color() for line in chart.figure.axes[0].lines}
        assert drawn["greedy"] == colours["greedy"]


def test_tours_on_roads_are_told_in_kilometres_and_the_faster_of_a_tie_comes_first():
    def tours(km, seconds):
        return {"cost": km, "gap_pct": 100 * (km / 40 - 1), "seconds": seconds}

    methods = {
        "exact": tours(40.0, 1),
        "network": tours(42.0, 0.1),
        "local-search": tours(40.0, 0.01),
    }
    test = results("roads", **methods)
    best = next(iter(standings(test)))
    section = tour_section(
        [Findings(SimpleNamespace(name="roads"), [], {}, test, {}, None, best)], 20
    )
    assert "use local-search: its mean tour is 40.00 km" in section.answer
    assert "ties with exact" in section.answer
    assert texts(section.blocks[0])[:2] == ["local-search", "(recommended)"]


def test_every_built_in_method_is_explained():
    assert MEANINGS.keys() == set(METHODS)
    assert [name for name in BUILT_IN if meaning(name, {}) == meaning("own.py", {})] == []
    assert tour_meaning("mine") not in map(tour_meaning, method_names({}))
