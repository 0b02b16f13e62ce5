import json
import sys

import pytest

from pipelines import console
from pipelines.cli import app


@pytest.fixture
def command(monkeypatch, tmp_path):
    """Run `heuray rides` in this process, and return its JSON."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdout", sys.stdout)  # which --json redirects
    monkeypatch.setattr(console, "print_json", (printed := []).append)

    def invoke(*arguments):
        app(["rides", *map(str, arguments), "--json"], standalone_mode=False)
        return json.loads(json.dumps(printed.pop(), default=str, allow_nan=False))

    return invoke
