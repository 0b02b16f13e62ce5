import pytest

from data import InputError, read_table, reading, table_source
from data.tables.notes import keeping_notes, kept_notes


@pytest.fixture
def read(tmp_path):
    def read_text(text, choices=None):
        (tmp_path / "t.csv").write_text(text)
        return read_table(
            table_source(tmp_path / "t.csv", choices=choices),
            ["node"],
            ["ready_s"],
            {"stop": "node"},
        ).columns

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        "nodeID\n1\n2",
        "Stop No.\n1\n2",
        "node,node_id\nEly,1\nEly,2",
        "node,node_id\n1,7\n2,8",
        "stop,stop_code\nEly,1\nEly,2",
        "stop,node\n7,1\n8,2",
        "node,stop_id\n1,7\n2,7",
    ],
)
def test_a_header_with_one_reading_is_read(read, text):
    assert read(text) == {"node": ["1", "2"]}


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("node_id,node_code\n1,7\n2,7", "node_id"),
        ("node,node_id\n1,7\n2,7", "node"),
        ("node,stop_id\n1,7\n2,8\n2,7", "node"),
    ],
)
def test_a_header_with_two_is_refused_with_the_option_that_settles_it(read, text, title):
    with pytest.raises(InputError, match=f"2 columns may be node; .*'node': '{title}'"):
        read(text)
    with reading({"node": title}) as choices:
        assert read(text, choices=choices)["node"][:2] == ["1", "2"]


def test_a_named_column_wins_and_the_rest_are_said_to_be_unused(read, tmp_path):
    with keeping_notes(), reading(["node=Halte stelle", "ready_s="]) as choices:
        assert read("node,Halte Stelle,ready_min\nA,B,5", choices=choices) == {"node": ["B"]}
        assert kept_notes()[str(tmp_path / "t.csv")] == {
            "columns": {"node": "Halte Stelle"},
            "unused": ["node", "ready_min"],
            "assumed": [],
        }


@pytest.mark.parametrize("choice", ["ready_s=begin", "nod=x", "node"])
def test_a_choice_that_fits_no_file_is_refused(read, choice):
    with pytest.raises(InputError, match="`columns"), reading([choice]) as choices:
        read("node,x\nA,1", choices=choices)
