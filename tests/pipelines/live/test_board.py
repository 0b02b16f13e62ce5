"""The board, in a real browser, as a shift manager sees it."""

import importlib
import os
import sys
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from shutil import which

import pytest
from playwright.sync_api import expect, sync_playwright

from .serving import TOKEN, served

EXAMPLES = Path(__file__).parents[3] / "examples"
PHONE = {"width": 375, "height": 667}
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not which("chromium"), reason="`make browser` installs Chromium"),
]


@contextmanager
def phone():
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=which("chromium"), args=offline)
        expect.set_options(timeout=60_000)
        credentials = {"username": "anyone", "password": TOKEN}
        yield browser.new_page(http_credentials=credentials, viewport=PHONE)


def test_it_warns_of_what_is_wrong_and_says_when_it_is_out_of_date(desk):
    name, asked = "<b>box</b>", []
    desk.add(0, f"{name} QC1 Y1 t Anna", "other QC2 Y2 u Anna")
    with phone() as page:
        page.on("request", lambda request: asked.append(request.url))
        alerts, banner = page.locator("#alerts"), page.locator("#connection")
        with served(desk.dispatcher, desk.state, TOKEN) as url:
            page.goto(url)
            expect(page.locator("#queues")).to_contain_text(name)
            expect(alerts).to_have_text("Nothing needs you now.")
            desk(0, "truck_wanted", task=name)
            desk(100, "crane_stopped", node="Y2", until_s=2000, planned=True)
            desk(300, "truck_broke_down", 2)
            expect(alerts.locator(".trouble")).to_have_text(
                ["No truck coming: QC2 (1 to do, has waited 5 min)", "Broken down: truck 2"]
            )
            expect(alerts.locator(".planned")).to_have_text("On a planned break: Y2")

            page.get_by_text("Truck 2 broke down").select_text()
            desk(310, "crane_stopped", node="QC1")
            expect(alerts).to_contain_text("Crane stopped: QC1")
            assert "Truck 2 broke down" in page.evaluate("getSelection().toString()")

            expect(banner).to_be_hidden()
            desk.dispatcher._heard_s -= 600
            expect(banner).to_contain_text("No event has come for 10 min")
        expect(banner).to_contain_text("does not answer")
        expect(alerts).to_contain_text("Crane stopped: QC1")
        assert page.locator("b, button, input, form").count() == 0
    assert set(asked) == {f"{url}/", f"{url}/status"}


def test_a_short_wait_is_routine_and_only_task_names_break_within_a_word(desk):
    desk.add(0, f"{'MSKU' * 20} QC1 Y1", "other QC2 Y2")
    desk(20, "truck_wanted", task="MSKU" * 20)
    with phone() as page, served(desk.dispatcher, desk.state, TOKEN) as url:
        page.goto(url)
        crane = page.locator("#queues tr", has_text="QC2")
        expect(crane).to_contain_text("waiting for 20 s")
        expect(crane).to_have_class("")
        lines = """cell => {
            const range = document.createRange();
            range.selectNodeContents(cell);
            return range.getClientRects().length;
        }"""
        assert page.get_by_text("driving").evaluate(lines) == 1
        assert page.get_by_text("MSKU").last.evaluate(lines) > 1
        assert page.locator("#trucks table").bounding_box()["width"] <= PHONE["width"]
        desk(90, "truck_idle", 2, wants_task=False)
        expect(crane).to_have_class("watch")


@pytest.fixture
def wsc(monkeypatch):
    """The examples that run the challenge's port, whose modules must not outlast the test."""
    if "HEURAY_DATA" not in os.environ:
        pytest.skip("HEURAY_DATA does not name the folder of public data")
    simulator = Path(os.environ["HEURAY_DATA"], "terminal/wsc2025/simulator")
    monkeypatch.setenv("WSC_SIMULATOR", str(simulator))
    monkeypatch.syspath_prepend(EXAMPLES / "wsc")
    yield importlib.import_module("score")
    for name, module in list(sys.modules.items()):
        if Path(getattr(module, "__file__", None) or "/").is_relative_to(simulator):
            del sys.modules[name]


def test_fed_by_the_wsc_port_it_fits_a_phone_and_the_dispatcher_beats_the_default(wsc, tmp_path):
    ours, default = (wsc.new_port(0, weeks=1) for _ in range(2))
    contestant = wsc.Heuray(ours, "least-wait")
    hours = wsc.hours_in_port(ours, contestant, days=2)
    assert hours < wsc.hours_in_port(default, wsc.DecisionMaker(default), days=2)
    while not contestant.carried:
        ours.run(duration=timedelta(minutes=10))
    agv, task = next(iter(contestant.carried.items()))
    contestant.send("truck_broke_down", agv)
    with phone() as page, served(contestant.dispatcher, tmp_path / "state", TOKEN) as url:
        page.goto(url)
        expect(page.locator("#events")).to_contain_text(task)
        expect(page.locator("#alerts .trouble").last).to_be_in_viewport(ratio=1)
        expect(page.locator("#queues tbody tr")).to_have_count(12)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
