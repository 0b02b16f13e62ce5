import contextlib
import gzip
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data import InputError
from sim.tours import load, load_tour, save_tour, solve

SQUARE = [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]
EXPLICIT = "DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {}\n"
EXPLICIT += "EDGE_WEIGHT_SECTION\n{}\nEOF\n"
POINTS = "NAME: a\nDIMENSION: 2\nEDGE_WEIGHT_TYPE: {}\nNODE_COORD_SECTION\n2 {}\n1 {}\n"


@pytest.fixture
def loaded(tmp_path):
    def load_text(text, name="problem.tsp"):
        (tmp_path / name).write_text(text)
        return load(tmp_path / name)

    return load_text


@pytest.mark.slow
def test_published_tours_have_their_lengths_and_search_comes_within_1_percent(public_data):
    folder = public_data / "tsplib"
    lists = "".join(path.read_text() for path in folder.glob("*/bestSolutions.txt"))
    optimum = {name: int(length) for name, length in re.findall(r"(\w+) *: *(\d+)", lists)}
    problems, tours = sorted(folder.glob("*/*tsp")), sorted(folder.glob("*/*.opt.tour"))
    problems = [path for path in problems if int(re.search(r"\d+", path.stem)[0]) < 200]
    assert len(problems) >= 13 and len(tours) >= 6
    for path in tours:
        name = path.name.removesuffix(".opt.tour")
        assert load_tour(path, load(path.with_name(f"{name}.tsp"))).length == optimum[name]
    for path in problems:
        assert 1 <= solve(load(path)).length / optimum[path.stem] <= 1.01


@pytest.mark.parametrize(
    ("layouts", "weights"),
    [
        ("FULL_MATRIX", "0 1 2 3 1 0 4 5\n2 4 0 6 3 5 6 0"),
        ("UPPER_ROW LOWER_COL", "1 2 3 4 5 6"),
        ("LOWER_ROW UPPER_COL", "1 2 4 3 5 6"),
        ("UPPER_DIAG_ROW LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_ROW UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
    ],
)
def test_every_weight_format(loaded, layouts, weights):
    for layout in layouts.split():
        assert loaded(EXPLICIT.format(layout, weights)).distance.tolist() == SQUARE


@pytest.mark.parametrize(
    ("metric", "point", "distance"),
    [
        ("EUC_2D", "1.5 2", 3),
        ("CEIL_2D", "1 1", 2),
        ("MAN_2D", "1.2 -1.3", 3),
        ("MAX_2D", "1 -2.5", 3),
        ("ATT", "10 0", 4),
        ("GEO", "0 -0.30", 56),
        ("EUC_3D", "2 3 6", 7),
        ("MAN_3D", "2 3 6", 11),
        ("MAX_3D", "2 3 6", 6),
    ],
)
def test_every_metric_rounds_as_specified(loaded, metric, point, distance):
    problem = loaded(POINTS.format(metric, point, "0 " * len(point.split())))
    assert problem.distance.tolist() == [[0, distance], [distance, 0]]
    assert problem.names == ["1", "2"]


GOOD = POINTS.format("EUC_2D", "0 0", "3 4")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD.replace("N: 2", "N: 3"), "line 2: DIMENSION is 3, but NODE_COORD_SECTION has 2"),
        (GOOD.replace("N: 2", "N: 744710"), "limit of 200,000"),
        (GOOD.replace("EUC_2D", "XRAY1"), "line 3: EDGE_WEIGHT_TYPE XRAY1 is not supported"),
        (GOOD.replace("NAME: a", "TYPE: CVRP"), "TYPE CVRP is not supported"),
        (GOOD + "FIXED_EDGES_SECTION\n1 3\n-1", "line 7: a fixed edge has the node 3"),
        (GOOD + "DEPOT_SECTION\n1\n-1", "SECTION is not supported; it is valid TSPLIB"),
        (GOOD.replace("3 4", "3"), "line 6: a node needs"),
        (GOOD.replace("3 4", "3 nan"), "line 6: a number"),
        (GOOD.replace("1 3", "2 3"), "node 2 is in this section twice"),
        (EXPLICIT.format("UPPER_ROW", "1 2 3 4"), "6 weights, but 4 follow; the matrix is cut off"),
        (EXPLICIT.format("UPPER_ROW", "1 2 3\nfour 5 6"), "line 6: .*'four'"),
        ("", "there is no EDGE_WEIGHT_TYPE"),
    ],
)
def test_faults_are_named(loaded, text, message):
    with pytest.raises(InputError, match=message):
        loaded(text)


@given(st.data())
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, data):
    words = re.split(
        r"(\s)", data.draw(st.sampled_from([GOOD, EXPLICIT.format("UPPER_ROW", "1 2 3 4 5 6")]))
    )
    for _ in range(2):
        words[data.draw(st.integers(0, len(words) - 1))] = data.draw(
            st.sampled_from(words) | st.text(max_size=3)
        )
    path = tmp_path_factory.getbasetemp() / "damaged.tsp"
    path.write_text("".join(words))
    with contextlib.suppress(InputError):
        assert np.isfinite(load(path).distance).all()


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("x,y\n0,0\n3,0\n3,4\n", "123"),
        ("Stops\n\nName;X;Y\na;0,0;0\nb;3,0;0\nc;3;4\n", "abc"),
        ("0,0\n3,0\n3,4\n", "123"),
        ("0,3,5\n3,0,4\n5,4,0\n", "123"),
        (",c,a,b\na,5,,3\nb,4,3,\nc,,5,4\n", "abc"),
        (",a,b,c\na,-,3,5\nb,3,-,4\nc,5,4,-\n", "abc"),
        (",a,b,c\na,0,3,5\nb,,0,4\nc,,,0\n", "abc"),
        (",a,b,c\na,,,\nb,3,,\nc,5,4,\n", "abc"),
        ("place,short name,a,b,c\na,A1,0,,\nb,B1,3,0,\nc,C1,5,4,0\n", "abc"),
        ("PLACE,TOWN,A,B,C\na,Ely,,,\nb,Rye,3,,\nc,Wem,5,4,\n", "abc"),
        ("no,place,a,b,c,remark\n7,a,0,3,5,\n8,b,3,0,4,back door\n9,c,5,4,0,\n", "abc"),
        ("stop,x,y,,\na,0,0,,\nb,3,0,,van 2\nc,3,4,,\n,,,,checked\n", "abc"),
        ("id,city,x,y\n9,Leeds,0,0\n4,Leeds,3,0\n7,York,3,4\n", "947"),
        ("Customer,x,y\na,0,0\nb,3,0\nc,3,4\n", "abc"),
        ("Customer No,x,y\n9,0,0\n1,3,0\n7,3,4\n", "917"),
        ("Kunde,x,y\n9,0,0\n1,3,0\n7,3,4\n", "917"),
        ("x,y,site_id\n0,0,9\n3,0,1\n3,4,7\n", "917"),
        ("weight,x,y\n9.5,0,0\n4,3,0\n7,3,4\n", "123"),
        ("node,x,y,z\nx,0,3,5\ny,3,0,4\nz,5,4,0\n", "xyz"),
    ],
)
def test_tables_of_points_and_of_distances(loaded, text, names):
    problem = loaded(text, "stops.csv")
    assert problem.graphs().distance[0].tolist() == [[0, 3, 5], [3, 0, 4], [5, 4, 0]]
    assert list(problem.names) == list(names)


@pytest.mark.parametrize(
    ("text", "labels", "names"),
    [(",9,4,7\n9,0,3,5\n4,3,0,4\n7,5,4,0\n", "both", "947"), (",3,5\n3,,4\n5,4,\n", "none", "123")],
)
def test_numbers_beside_an_empty_corner_need_the_option(loaded, tmp_path, text, labels, names):
    with pytest.raises(InputError, match=f"`labels='{labels}'`"):
        loaded(text, "a.csv")
    problem = load(tmp_path / "a.csv", labels=labels)
    assert problem.graphs().distance[0].tolist() == [[0, 3, 5], [3, 0, 4], [5, 4, 0]]
    assert list(problem.names) == list(names)


@pytest.mark.parametrize("name", ["bare.tsp", "bare.txt"])
@pytest.mark.parametrize("top", ["", "NAME: a\n"])
def test_bare_coordinates_are_read_once_they_have_the_lines_that_are_asked_for(loaded, name, top):
    nodes = "1 0 0\n2 0 3\n3 4 3\n4 4 0\nEOF\n"
    with pytest.raises(InputError, match="header is missing") as refusal:
        loaded(top + nodes, name)
    lines = re.findall(r"'(.+?)'", str(refusal.value))
    assert loaded(top + "\n".join([*lines, nodes]), name).distance[0].tolist() == [0, 3, 5, 4]


def test_a_routers_answer_with_two_matrices_needs_the_option(loaded, tmp_path):
    text = '{"code": "Ok", "durations": [[0, 4], [5, 0]], "distances": [[0, 40], [50, 0]]}'
    with pytest.raises(InputError, match=r"'distance': 'durations'.*or"):
        loaded(text, "table.json")
    assert load(tmp_path / "table.json", columns={"distance": "distances"}).distance[1, 0] == 50


@pytest.mark.parametrize(
    "text",
    [
        "0 m,3 km,5 km\n3 km,0 m,4 km\n5 km,4 km,0 m\n",
        ",a,b,c\na,0,3 km,5\nb,3 km,0,4\nc,5,4,0\n",
        "from,to,distance\na,b,3 km\n",
    ],
)
def test_a_unit_in_a_cell_is_named(loaded, text):
    with pytest.raises(InputError, match="has a unit"):
        loaded(text, "a.csv")


def test_places_on_the_globe_are_kilometres_apart(loaded):
    assert solve(loaded("lat,lon\n1,0\n2,0\n", "a.csv")).length == pytest.approx(222.39, abs=0.01)


@pytest.mark.parametrize(
    "text", ["1,0,0\n2,3,0\n3,3,4\n", "1,2\n3,4\n", "east,north\n1,2\n3,4\n5,6\n"]
)
def test_a_table_that_may_be_either_is_refused(loaded, text):
    with pytest.raises(InputError, match="points need a header"):
        loaded(text, "stops.csv")


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.tour"])
@pytest.mark.parametrize("names", [("007", "=1+1", "<b>", "d"), ("9", "4", "007", "7"), "9427"])
def test_a_saved_tour_loads_again(loaded, tmp_path, name, names):
    problem = loaded("id,x,y\n{},0,0\n{},1,1\n{},1,0\n{},0,1\n".format(*names), "stops.csv")
    save_tour(tmp_path / name, tour := solve(problem))
    assert load_tour(tmp_path / name, problem).names == tour.names


def test_a_tour_follows_its_order_column(loaded, tmp_path):
    problem = loaded("id,x,y\na,0,0\nb,1,1\nc,1,0\nd,0,1\n", "stops.csv")
    (tmp_path / "sorted.csv").write_text("order,node\n0,a\n2,b\n1,c\n3,d\n")
    assert load_tour(tmp_path / "sorted.csv", problem).length == 4


def test_half_a_matrix_may_hold_zeros(loaded):
    assert solve(loaded(",a,b,c,d\na,0,,,\nb,0,0,,\nc,7,3,0,\nd,2,9,4,0\n", "a.csv")).length == 9


@pytest.mark.parametrize(("metric", "side"), [("EUC_2D", 0.3), ("CEIL_2D", 0.3), ("ATT", 0.0949)])
def test_distances_that_rounding_would_wipe_out_are_not_rounded(loaded, metric, side):
    nodes = "1 0.1 0.1\n2 0.4 0.4\n3 0.1 0.4\n4 0.4 0.1\n"
    problem = loaded(f"DIMENSION: 4\nEDGE_WEIGHT_TYPE: {metric}\nNODE_COORD_SECTION\n{nodes}")
    assert solve(problem).length == pytest.approx(4 * side, rel=1e-3)


def test_coordinates_of_unknown_title_are_read_once_they_are_named(loaded, tmp_path):
    rows = "".join(f"{n},Dorf {n},50.{n},8.{n * n}\n" for n in range(1, 6))
    with pytest.raises(InputError, match="'lat': 'TITLE'"):
        loaded(f"Nr,Ort,Breite,Laenge\n{rows}", "sites.csv")
    columns = {"lat": "Breite", "lon": "Laenge", "node": "Ort"}
    problem = load(tmp_path / "sites.csv", columns=columns)
    assert problem.names[1] == "Dorf 2"
    assert problem.distance[0, 1] == pytest.approx(24.1, abs=0.1)


def test_the_case_of_a_matrixs_header_does_not_matter(loaded):
    problem = loaded("From,B,A\na,5,0\nb,0,7\n", "a.csv")
    assert (problem.names, problem.distance.tolist()) == (["a", "b"], [[0, 5], [7, 0]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,0,0\n3,0,0\n5,4,0\n", "one half is all zeros"),
        ("0,0,0\n0,0,0\n5,4,0\n", "one half is all zeros"),
        ("stop,lat,lon\na,51.5,-0.12\nb,0,0\n", "row 3: .*unknown place"),
        ("x,y,lat,lng\n1,2,50,8\n", "pass `columns={'x': 'x'}` or `columns={'lat': 'lat'}`"),
        ("place,town,a,b,c\na,Ely,0,,\nb,Rye,3,0,\nd,Wem,5,4,0\n", "row for 'd' but no column"),
        (",101,102\n101,,3\n102,3,\n", "may hold labels or costs"),
        (",a,b,c\na,0,-,5\nb,3,0,4\nc,5,4,0\n", "row 2, column 3"),
    ],
)
def test_doubtful_distances_are_refused(loaded, text, message):
    with pytest.raises(InputError, match=message):
        loaded(text, "a.csv")


def test_a_swapped_point_is_refused_but_a_world_tour_is_not(loaded):
    with pytest.raises(InputError, match=r"row 4: .* longitude are swapped"):
        loaded("lat,lon\n52.5,13.4\n48.9,2.4\n12.5,41.9\n50.1,8.7\n", "a.csv")
    world = np.random.default_rng(0).uniform((-60, -180), (70, 180), (500, 2)).round(2)
    assert len(loaded("lat,lon\n" + "\n".join(f"{a},{b}" for a, b in world), "b.csv").names) == 500


@pytest.mark.parametrize(
    ("text", "length", "unit"),
    [
        ("from,to,km\na,b,1\nb,c,2\nc,d,3\na,d,4\na,c,0\n", 10, "km"),
        ("Origin;Destination;Cost\na;b;1\nb;a;9\nb;c;2\nc;a;3\na;c;\n", 6, ""),
    ],
)
def test_a_list_of_links_forbids_the_others(loaded, text, length, unit):
    tour = solve(loaded(text, "links.csv"))
    assert (tour.length, tour.problem.unit) == (length, unit)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,to\na,b\nb,c\n", "no column named distance"),
        ("from,km\n1,1\n2,2\n3,3\n", "no column named to"),
        ("to,km\na,1\nb,2\n", "no column named from"),
        ("from,dest,km\na,b,1\nb,c,2\nc,a,3\n", "pass `columns={'to': 'TITLE'}`"),
        ("from,to,km\na,b\nb,c\n", "no link has a distance under 'km'"),
        ("start,end,km\na,b,1\nb,c,2\nc,a,3\n", "links one with from, to and distance"),
        ("a,b,1\nb,c,2\nc,a,3\n", "links one with from, to and distance"),
    ],
)
def test_a_list_of_links_that_lacks_a_column_is_told_which(loaded, text, message):
    with pytest.raises(InputError, match=message):
        loaded(text, "links.csv")


def test_a_link_with_two_distances_or_a_stop_with_two_spellings_is_refused(loaded):
    with pytest.raises(InputError, match="row 2: the link from 'a' to 'b' is listed again"):
        loaded("from,to,km\na,b,1\na,b,2\n", "links.csv")
    with pytest.raises(InputError, match="'b' and 'B' may be one stop"):
        loaded("from,to,km\na,b,1\nB,c,2\n", "links.csv")


@pytest.mark.parametrize(("name", "text"), [("a.tsp.gz", GOOD), ("a.csv.gz", "x,y\n0,0\n3,4\n")])
def test_a_packed_file_is_read_unless_it_is_cut_off(tmp_path, name, text):
    (tmp_path / name).write_bytes(packed := gzip.compress(text.encode()))
    assert load(tmp_path / name).distance[0, 1] == 5
    (tmp_path / name).write_bytes(packed[:-12])
    with pytest.raises(InputError, match="ended before"):
        load(tmp_path / name)


def test_frames_and_arrays_are_read_as_files_are():
    point = np.array([[0, 0], [3, 4], [3, 0]])
    distance = np.array([[0, 5, 3], [5, 0, 4], [3, 4, 0]])
    links = pd.DataFrame({"from": [1, 1, 2], "to": [2, 3, 3], "distance": [5, 3, 4]})
    frames = pd.DataFrame(point, columns=["x", "y"]), pd.DataFrame(distance, [*"abc"], [*"abc"])
    for source in (point, distance, distance.tolist(), links, *frames):
        assert load(source).graphs().distance[0].tolist() == distance.tolist()


def test_a_path_runs_between_the_named_stops_and_its_table_has_units_and_coordinates():
    stops = {"name": [*"abcd"], "lat": [50, 51, 52, 53], "lon": [8] * 4}
    table = solve(load(stops, start="c", end="a")).to_frame()
    assert (table.node.tolist(), table.lat.tolist()) == ([*"cdba"], [52, 53, 51, 50])
    assert table.from_start.tolist() == pytest.approx([0, 111.2, 333.6, 444.8], abs=0.1)
    assert (table.to_next[3], table.unit[0]) == (0, "km")
    assert solve(load(stops, start="c", end="c")).length == pytest.approx(667.2, abs=0.1)
    with pytest.raises(InputError, match="no stop is called 'e'"):
        load(stops, start="e")


@pytest.mark.parametrize(
    ("length", "words"),
    [(22_845.01687, "22,845"), (667.16, "667.2"), (0.0123456, "0.01235"), (1_234_567, "1,234,567")],
)
def test_a_length_is_said_in_few_digits(length, words):
    assert solve(load(np.array([[0, length], [0, 0]]))).length_in_words == words


def test_an_untitled_index_names_the_stops_unless_it_only_counts_them(tmp_path):
    stops = pd.DataFrame({"x": [0, 5, 2], "y": [0, 1, 7]}, ["Ely", "Rye", "Wem"])
    stops.to_csv(tmp_path / "named.csv")
    stops.reset_index(drop=True).to_csv(tmp_path / "counted.csv")
    assert load(stops).names == load(tmp_path / "named.csv").names == ["Ely", "Rye", "Wem"]
    assert load(tmp_path / "counted.csv").names == ["1", "2", "3"]
