"""Write a trained policy in a form that runs without heuray.

`python_file` writes source that needs only the standard library, from the pieces in `templates`.
`onnx_file` writes a model for other languages. Both repeat what the compiled policy does, and the
tests hold all three to the same picks.
"""

from pathlib import Path

from data import InputError, atomic_write
from rl.export.python_file import python_source
from rl.policy_files import read_portable_policy


def export_policy(policy_path: Path, out: Path) -> None:
    """As Python source or as ONNX, by the suffix of `out`."""
    suffix = out.suffix.lower()
    if suffix not in (".py", ".onnx"):
        raise InputError(f"{out}: a policy is exported as a .py or an .onnx file")
    policy = read_portable_policy(policy_path)
    if suffix == ".py":
        content = python_source(policy).encode()
        if out.is_file() and out.read_bytes().splitlines()[:1] not in (
            [],
            content.splitlines()[:1],
        ):
            raise InputError(f"{out} exists and is not an exported policy; choose another `out`")
    else:
        try:
            from rl.export.onnx_file import onnx_model
        except ModuleNotFoundError:
            raise InputError("to write ONNX, install it first: pip install '.[onnx]'") from None
        content = onnx_model(policy).SerializeToString()
    with atomic_write(out) as draft:
        draft.write_bytes(content)
