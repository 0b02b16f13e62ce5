"""Check the features and rules that a user's problem declares."""

import keyword
import re
from collections.abc import Mapping

from data import InputError
from sim.decisions.expressions import OPERATORS
from sim.decisions.formula import Formula
from sim.decisions.view import Layout

MAX_FEATURES = 1000


def check_features(features: object) -> tuple[str, ...]:
    if not isinstance(features, list | tuple) or not 0 < len(features) <= MAX_FEATURES:
        raise InputError(
            f"it needs `features`, a list of 1 to {MAX_FEATURES:,} names: one for each number that "
            'describes a candidate, such as ["price", "quality"]'
        )
    for name in features:
        is_name = isinstance(name, str) and name.isidentifier()
        if not is_name or keyword.iskeyword(name) or name in OPERATORS:
            like = re.sub(r"\W+", "_", str(name))
            like = like if like != name and like.isidentifier() else f"my_{like}"
            raise InputError(f"features: {name!r} cannot be a name in a formula; try {like!r}")
        if features.count(name) > 1:
            raise InputError(f"features: {name!r} is there twice")
    return tuple(features)


def check_rules(rules: object, features: tuple[str, ...]) -> dict[str, str]:
    """A problem need not have any."""
    if not isinstance(rules := rules or {}, Mapping):
        raise InputError(
            f'`rules` must be a dict of name to formula, such as {{"first": "{features[0]}"}}'
        )
    for name, text in rules.items():
        try:
            if not isinstance(name, str) or not isinstance(text, str):
                raise InputError(
                    "its name and its formula must be text, as in "
                    f'{{"first": "{features[0]}"}}. A Python function cannot be a rule'
                )
            Formula.parse(text).compiled(Layout(features, 1))
        except InputError as error:
            raise InputError(f"rule {name!r}: {error}") from None
    return dict(rules)
