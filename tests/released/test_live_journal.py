"""A live state of version 1 whose dispatcher was killed, with four events after its snapshot."""

from pathlib import Path

from pipelines import Dispatcher

STATE = Path(__file__).with_name("files") / "journal-v1.state"


def test_it_goes_on_from_its_last_event_as_version_2(tmp_path):
    Dispatcher.restore(STATE, save=tmp_path / "state").close()
    dispatcher = Dispatcher.restore(tmp_path / "state")
    status = dispatcher.status()
    assert (status["time_s"], status["crane_idle_s"]) == (5000, 200)
    assert status["tasks"] == {"waiting": 34, "under_way": 3, "done": 0, "cancelled": 0}
    jobs = [(truck["tasks"], truck["node"]) for truck in status["trucks"].values()]
    assert jobs[:3] == [(["T01"], "B2"), (["T02"], "C3"), (["T04"], "QC1")]
    for time_s, truck, task in ((0, 1, "T01"), (5000, 3, "T04")):
        again = dispatcher.handle({"event": "truck_idle", "time_s": time_s, "truck": truck})
        assert again["first_reply"]["task"] == task
    assert (
        "already" in dispatcher.handle({"event": "truck_out", "time_s": 5001, "truck": 2})["error"]
    )
