import pytest

from data import InputError
from data.formats.roads import read_roads

POINTS = "1,40.70,-74\n2,40.71,-74\n3,40.72,-74\n4,40.73,-74"
EDGES = "1,1,2\n2,2,3\n3,3,1\n4,3,4\n5,1,2"


def read(folder, points=POINTS, edges=EDGES):
    (folder / "points.csv").write_text(points)
    (folder / "edges.csv").write_text(edges)
    return read_roads(folder)


@pytest.mark.parametrize("header", ["", "id,lat,lon\n", "Points of 2015\nid,lat,lon\n"])
def test_dead_ends_and_repeated_edges_are_left_out(tmp_path, header):
    roads = read(tmp_path, header + POINTS)
    assert roads.junction_point[:, 0].tolist() == [40.70, 40.71, 40.72]
    assert roads.streets.tolist() == [[0, 1], [1, 2], [2, 0]]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"edges": f"{EDGES}\n6,1,9"}, r"edges\.csv, row 6: unknown sink '9'"),
        ({"edges": f"{EDGES}\n6,1"}, "row 6: a row must be edge, source, sink"),
        ({"edges": "1,1,2\n2,2,3"}, "an edge in each direction"),
        ({"points": f"{POINTS}\n4,40.8,-74"}, "row 5: point '4' is already in row 4"),
        ({"points": f"{POINTS}\n5,-74,40.8"}, "row 5: .* swapped"),
    ],
)
def test_a_bad_network_is_refused(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, **files)


def test_a_headers_titles_come_before_the_order_of_columns(tmp_path):
    points = "osmid,lon,lat\n1,13.4,52.50\n2,13.4,52.51\n3,13.4,52.52"
    roads = read(tmp_path, points, "to,from,id\n2,1,a1\n3,2,a2\n1,3,a3")
    assert roads.junction_point[0].tolist() == [52.5, 13.4]
    assert roads.streets.tolist() == [[0, 1], [1, 2], [2, 0]]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("u,v,length", "{},{},1500"),
        ("u,v,key,osmid,name", "{},{},0,77,High Street"),
        ("length_m,From Node,To Node", "900,{},{}"),
        ("source,target", "{},{}"),
    ],
)
@pytest.mark.parametrize("ids", ["osmid", "corner"])
def test_titled_files_may_have_more_columns_and_no_edge_ids(tmp_path, ids, header, row):
    points = (
        f"{ids},y,x,street_count\n101,53.381,-1.470,2\n102,53.390,-1.455,2\n103,53.375,-1.477,2"
    )
    edges = [row.format(*ends) for ends in [(101, 102), (102, 101), (101, 103), (103, 101)]]
    roads = read(tmp_path, points, "\n".join([header, *edges]))
    assert roads.junction_point[:, 0].tolist() == [53.375, 53.381, 53.390]
    assert roads.streets.tolist() == [[0, 1], [1, 0], [1, 2], [2, 1]]


def test_manhattan_is_read_with_its_one_way_streets(public_data):
    roads = read_roads(public_data / "nyc_taxi/manhattan_graph")
    streets = set(map(tuple, roads.streets.tolist()))
    one_way = sum(street[::-1] not in streets for street in streets)
    assert (len(roads.junction_point), len(streets), one_way) == (4_091, 9_452, 5_224)


def test_a_street_takes_the_quickest_times_of_its_edges_in_any_order_of_rows(tmp_path):
    read(tmp_path, "1,40.70,-74\n2,40.71,-74", "a,1,2\nb,2,1\nc,1,2")
    rows = [["edge", *range(24)], ["b", *range(24)], ["c", *[9] * 24], ["a", 5, *[50] * 23]]
    lines = [",".join(map(str, row)) for row in rows]
    (tmp_path / "edge_times.csv").write_text("\n".join(lines))
    assert read_roads(tmp_path, True).street_s.tolist() == [[5, *[9] * 23], [*range(24)]]
    (tmp_path / "edge_times.csv").write_text("\n".join(lines[:-1]))
    with pytest.raises(InputError, match="no row for edge a"):
        read_roads(tmp_path, with_times=True)
