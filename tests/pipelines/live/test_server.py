import socket

import jsonschema
import pytest
import requests

from data import InputError
from pipelines import Dispatcher, serving
from pipelines.terminal import server

from .serving import TOKEN, served

IDLE = {"event": "truck_idle", "time_s": 0, "truck": 1}


@pytest.fixture
def client():
    with requests.Session() as session:
        session.trust_env = False  # no proxy
        yield session


@pytest.fixture
def url(desk):
    desk.add(0, "a QC1 Y1 t Anna", "b QC1 Y2 t Anna", "c QC1 Y1")
    with served(desk.dispatcher, desk.state) as address:
        yield address


def test_a_retry_gets_its_first_answer_even_after_a_kill(client, url, desk, tmp_path):
    first, again = (client.post(f"{url}/events", json=IDLE) for _ in range(2))
    (copy := tmp_path / "copy").write_bytes(desk.state.read_bytes())
    with served(Dispatcher.restore(copy), copy) as successor:
        restarted = client.post(f"{successor}/events", json=IDLE)
    assert first.json()["task"] == "a"
    assert first.content == again.content == restarted.content
    assert restarted.status_code == 200
    assert [each.headers.get("Idempotent-Replayed") for each in (first, again)] == [None, "true"]
    assert client.get(f"{url}/status").json()["queues"]["QC1"]["next"] == ["c"]


@pytest.mark.parametrize(
    ("sent", "code", "cause"),
    [
        ({"data": b"{oops"}, 400, "not JSON"),
        ({"data": b"\xff\xfe\xfd"}, 400, "not JSON"),
        ({"data": b"[" * 100_000}, 400, "not JSON"),
        ({"json": [IDLE]}, 400, "JSON object"),
        ({"json": IDLE | {"time_s": 1.8e9}}, 400, "time_s: this looks like Unix time"),
        ({"json": IDLE | {"truck": "\ud800"}}, 400, "truck"),
        ({"json": IDLE | {"truck": 9}}, 409, "not in service"),
        ({"data": b" " * (server.MAX_BODY_BYTES + 1)}, 413, "at most 1,000,000 bytes"),
        ({"data": iter([b" " * server.MAX_BODY_BYTES, b" "])}, 413, "at most"),
        ({"json": IDLE, "headers": {"Origin": "https://elsewhere.example"}}, 403, "web pages"),
        ({"json": IDLE, "headers": {"Origin": "null"}}, 403, "web pages"),
        ({"json": IDLE, "headers": {"Host": "elsewhere.example"}}, 403, "Host"),
    ],
)
def test_a_bad_request_gets_a_clear_error_and_changes_nothing(client, url, desk, sent, code, cause):
    before = desk.state.read_bytes()
    response = client.post(f"{url}/events", **sent)
    assert (response.status_code, response.json()["ok"]) == (code, False)
    assert cause in response.json()["error"]
    assert desk.state.read_bytes() == before


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "terminal.example", ""])
def test_any_other_address_needs_a_token(monkeypatch, host):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it listened"))
    with pytest.raises(InputError, match="set a token"):
        serving.listen(host, 0, None)
    with pytest.raises(InputError, match="at least 16"):
        serving.listen(host, 0, "")


def test_a_body_that_never_comes_is_given_up(desk, monkeypatch):
    monkeypatch.setattr(serving, "BODY_TIMEOUT_S", 0.1)
    with served(desk.dispatcher, desk.state) as url:
        port = int(url.rpartition(":")[2])
        with socket.create_connection((serving.LOOPBACK, port), timeout=30) as stalled:
            stalled.sendall(
                b"POST /events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"
            )
            assert stalled.recv(1000).startswith(b"HTTP/1.1 408")


def test_a_token_guards_every_path(client, desk):
    with served(desk.dispatcher, desk.state, TOKEN) as url:
        for path in ("/", "/status", "/openapi.json"):
            assert client.get(url + path).status_code == 401
            assert client.get(url + path, auth=("anyone", TOKEN)).status_code == 200
        for token, code in (("wrong", 401), (TOKEN, 200)):
            headers = {"Authorization": f"Bearer {token}"}
            assert client.post(f"{url}/events", json=IDLE, headers=headers).status_code == code
        with pytest.raises(InputError, match="cannot listen"):
            serving.listen(serving.LOOPBACK, int(url.rpartition(":")[2]), None)


def test_the_schema_describes_what_is_sent_and_answered(client, url):
    schema = client.get(f"{url}/openapi.json").json()
    post, get = schema["paths"]["/events"]["post"], schema["paths"]["/status"]["get"]

    def check(value, part):
        jsonschema.validate(value, part["content"]["application/json"]["schema"] | schema)

    check(IDLE, post["requestBody"])
    with pytest.raises(jsonschema.ValidationError):
        check(IDLE | {"event": "crane_stopped"}, post["requestBody"])
    for time_s, code in ((0, "200"), (1, "409")):
        reply = client.post(f"{url}/events", json=IDLE | {"time_s": time_s}).json()
        check(reply, post["responses"][code])
    check(client.get(f"{url}/status").json(), get["responses"]["200"])
