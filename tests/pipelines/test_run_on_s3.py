"""A run folder on moto's S3, which listens on loopback and can be made to fail."""

import re
import tempfile
import threading
from pathlib import Path
from urllib.parse import unquote

import boto3
import pytest
from moto.server import create_backend_app
from werkzeug import Request, Response
from werkzeug.serving import make_server

from pipelines import RunConfig, run_folder
from pipelines.run_folder import RunFolder

CONFIG, PREFIX = RunConfig.checked({"stages": ["exams"]}), "team/run-1/"


class Storage:
    """It allows what a role that is limited to the run's prefix would."""

    def __init__(self):
        self.moto = create_backend_app("s3")
        self.is_limited, self.failure, self.refused = False, None, []

    def __call__(self, environ, start_response):
        request = Request(environ)
        key = request.args.get("prefix") or unquote(request.path).removeprefix("/runs/")
        if self.is_limited and not f"{key}/".startswith(PREFIX):
            self.refused.append((request.method, request.full_path))
            return Response(status=403)(environ, start_response)
        return (Response(status=self.failure) if self.failure else self.moto)(
            environ, start_response
        )

    def files(self):
        found = self.client.list_objects_v2(Bucket="runs", Prefix=PREFIX).get("Contents", [])
        return {each["Key"].removeprefix(PREFIX) for each in found}


@pytest.fixture
def s3(monkeypatch, tmp_path):
    for name, value in {
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_RETRY_MODE": "standard",
        "AWS_MAX_ATTEMPTS": "1",
    }.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(run_folder, "LAST_UPLOAD_PAUSES_S", (0,))
    storage = Storage()
    server = make_server("127.0.0.1", 0, storage, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    host = f"127.0.0.1:{server.port}"
    storage.uri = f"s3://runs/{PREFIX}?region=us-east-1&scheme=http&endpoint_override={host}"
    storage.client = boto3.client("s3", endpoint_url=f"http://{host}")
    storage.client.create_bucket(Bucket="runs")
    storage.is_limited = True
    yield storage
    storage.failure = None
    for name in storage.files():
        storage.client.delete_object(Bucket="runs", Key=PREFIX + name)
    server.shutdown()
    assert not storage.refused


def test_a_run_outlasts_an_outage_and_keeps_to_its_prefix(s3):
    with RunFolder.open(s3.uri, CONFIG) as folder:
        folder.snapshot("old").save([0])
        s3.failure = 503
        folder.snapshot("first").save([1])
        folder.discard("old")
        s3.failure = None
        folder.snapshot("second").save([2])
        assert {name for name in s3.files() if name.endswith(".npz")} == {
            "snapshots/first.npz",
            "snapshots/second.npz",
        }
    assert not folder.path.exists()
    with RunFolder.open(s3.uri, CONFIG, resume=True) as folder:
        assert folder.snapshot("first").load() == [1]


def test_the_local_folder_is_kept_and_named_if_the_last_upload_fails(s3):
    with pytest.raises(OSError, match="kept in") as error, RunFolder.open(s3.uri, CONFIG) as folder:
        s3.failure = 403  # as when credentials expire; the SDK spends seconds on a 503
        folder.snapshot("job").save([1])
    kept = Path(re.search(r"kept in (\S+):", str(error.value))[1])
    with RunFolder.open(kept, CONFIG, resume=True) as folder:
        assert folder.snapshot("job").load() == [1]


def test_an_interrupted_run_keeps_its_folder_too(s3, caplog):
    with pytest.raises(KeyboardInterrupt), RunFolder.open(s3.uri, CONFIG) as folder:
        s3.failure = 403
        folder.snapshot("job").save([1])
        raise KeyboardInterrupt
    assert folder.snapshot("job").load() == [1]
    assert f"kept in {folder.path}" in caplog.text
