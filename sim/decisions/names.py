"""Check the features and rules that a user's problem declares."""

import keyword
from collections.abc import Mapping

from data import InputError
from sim.decisions.expressions import OPERATORS
from sim.decisions.formula import Formula
from sim.decisions.view import Layout

MAX_FEATURES = 1000


def check_names(owner: str, features: object, rules: object) -> None:
    """`owner` is the class that should have these attributes."""
    if not isinstance(features, list | tuple) or not 0 < len(features) <= MAX_FEATURES:
        raise InputError(
            f"{owner} needs the class attribute `features`: a list of the names of the "
            f"observation's columns, at most {MAX_FEATURES:,}"
        )
    for name in features:
        is_name = isinstance(name, str) and name.isidentifier()
        if not is_name or keyword.iskeyword(name) or name in OPERATORS:
            raise InputError(f"features: {name!r} cannot be a name in a formula")
        if features.count(name) > 1:
            raise InputError(f"features: {name!r} is there twice")
    if not isinstance(rules, Mapping) or not rules:
        raise InputError(
            f"{owner} needs the class attribute `rules`: a dict of name to formula, such "
            f'as {{"first": "{features[0]}"}}'
        )
    for name, text in rules.items():
        try:
            if not isinstance(name, str) or not isinstance(text, str):
                raise InputError("its name and its formula must be text")
            Formula.parse(text).compiled(Layout(tuple(features), 1))
        except InputError as error:
            raise InputError(f"rule {name!r}: {error}") from None
