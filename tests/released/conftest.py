import os
import shutil
from pathlib import Path

import pytest


@pytest.fixture
def stored(request, tmp_path):
    """A writable copy of what the release that the test module names stored."""
    if "HEURAY_RELEASED" not in os.environ:
        pytest.skip("set HEURAY_RELEASED to the folder of files that released versions stored")
    copy = shutil.copytree(
        Path(os.environ["HEURAY_RELEASED"], request.module.RELEASE), tmp_path / "stored"
    )
    for path in (copy, *copy.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    return copy
