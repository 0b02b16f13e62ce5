"""Reduce numba's account of a failed compilation to the user's line and a remedy."""

import linecache
import re
from pathlib import Path

from numba.core.errors import NumbaError

from data.errors import InputError
from data.user_code.ownership import is_users_file

_COLOURS = re.compile(r"\x1b\[\d+m")
_PLACES = re.compile(r'File "([^"]+)", line (\d+)|During: [^\n]* at ([^\n]+?) \((\d+)\)')

# What numba says, and what it means. The first that matches is taken.
_REMEDIES = {
    r"Untyped global name '(\w+)'": (
        "a kernel cannot use '{0}'. It can call other functions marked @kernel, NumPy and math, "
        "and read global numbers, tuples and arrays. Compute anything else beforehand"
    ),
    r"reflected (list|set)|of type (list|dict|set)\b": (
        "a kernel cannot read a global list, set or dict. Make it a NumPy array or a tuple"
    ),
    r"NameError: name '(\w+)' is not defined": "'{0}' is not defined",
    r"function setattr>|Cannot resolve setattr": (
        "a kernel cannot assign to a field. Keep it in an array, and write `self.name[0] = ...`"
    ),
    r"Unknown attribute '(\w+)' of type": (
        "a kernel cannot use '.{0}' here. Of its own state it can read only the fields, so make a "
        "method a plain @kernel function that takes the state"
    ),
    r"Use of unsupported NumPy function '([\w.]+)'": "numba lacks '{0}', so write it as a loop",
    r"Cannot unify (.+?) and (.+?) for '(\w+)": (
        "'{2}' is {0} in one place and {1} in another. Give each a variable of its own"
    ),
    r"Can't unify return type": "its return statements must all give the same type",
    r"non-precise type|Cannot determine Numba type": (
        "the state may hold only numbers, arrays of numbers, and tuples of those"
    ),
    r"getitem>\) found for signature:\s+>>> getitem\((?:Tuple|\w+ of )": (
        "a tuple of several types cannot be indexed by a variable. Make it an array"
    ),
    r"getitem>\) found for signature:\s+>>> getitem\(.*float\d+\)": (
        "an index must be a whole number. Write int(...) around it, or keep it in an array of ints"
    ),
    r"got an unexpected keyword argument '(\w+)'": (
        "numba's form of this function lacks the argument '{0}', so write it as a loop"
    ),
    r"Type of variable '[^']+' cannot be determined": (
        "numba cannot tell the type of a variable. Assign each one on a line of its own, without "
        "`:=`, and before any branch that reads it"
    ),
    r"found for signature:\s+>>> (?!_observe\(|_step\()([^\n]+)": (
        "numba cannot do {0}. Write it with plain loops over numbers"
    ),
}


def compile_error(error: NumbaError, path: Path) -> InputError:
    """`path` is named if numba gives no line of the user's."""
    text = _COLOURS.sub("", str(error))
    remedy = next(iter(text.strip().splitlines()[1:2] or text.strip().splitlines()), "")
    for pattern, words in _REMEDIES.items():
        if found := re.search(pattern, text):
            remedy = words.format(*found.groups())
            break
    for match in _PLACES.finditer(text):
        file, line = Path(match[1] or match[3]).resolve(), int(match[2] or match[4])
        if file.is_file() and is_users_file(file):
            code = linecache.getline(str(file), line).strip()
            return InputError(f"{file}, line {line}: `{code}` does not compile: {remedy}")
    return InputError(f"{path}: its kernels do not compile: {remedy}")
