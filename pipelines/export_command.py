"""`heuray export`."""

from pathlib import Path
from typing import Annotated

import typer

from data import check_output_path
from pipelines.options import Common
from rl.export import export_policy


def export(
    policy: Annotated[
        Path, typer.Argument(help="A trained formula (.json) or network (.safetensors).")
    ],
    out: Annotated[
        Path,
        typer.Option(
            help="The file to write: .py for plain Python with a function act, or .onnx for an "
            "ONNX model."
        ),
    ],
    common: Common,
) -> None:
    check_output_path(out, policy)
    export_policy(policy, out)
    common.emit({"policy": policy, "out": out}, f"Wrote {out}")
