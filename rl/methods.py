"""The learners for decision problems, by name."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from data.errors import InputError, one_of
from data.user_code import load_user_code
from rl.dqn.training import Dqn
from rl.es.training import Es
from rl.gp.training import Gp
from rl.iteration.training import PolicyIteration
from rl.learner_settings import LearnerSettings

Methods = Mapping[str, type[LearnerSettings]]


def by_method(*kinds: type[LearnerSettings]) -> Methods:
    return {method: kind for kind in kinds for method in kind.PRESETS}


METHODS = by_method(Dqn, Gp, Es, PolicyIteration)


def learner(method: str, **values: Any) -> LearnerSettings:
    """A method's settings, such as `learner("drl-hh", rounds=50)`.

    Args:
        method: A name, or a Python file with a subclass of `LearnerSettings` called `Method`.
        values: Settings that differ from the method's defaults.
    """
    return settings_class(method).checked({"method": method, **values}, method)


def settings_class(method: str, known: Methods = METHODS) -> type[LearnerSettings]:
    if not str(method).endswith(".py"):
        return known[one_of("method", known)(str(method))]
    kind = load_user_code(Path(method), "Method")
    if not (isinstance(kind, type) and issubclass(kind, LearnerSettings)):
        raise InputError(f"{method}: Method must be a subclass of rl.LearnerSettings")
    return kind
