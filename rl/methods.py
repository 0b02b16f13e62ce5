"""The trainable dispatch methods, by name."""

from typing import Any

from data.errors import one_of
from rl.dqn.settings import DqnSettings
from rl.learner import LearnerSettings

METHODS: dict[str, type[LearnerSettings]] = {
    method: kind for kind in (DqnSettings,) for method in kind.PRESETS
}


def learner(method: str, **values: Any) -> LearnerSettings:
    """A method's settings, such as `learner("drl-hh", preset="paper", rounds=50)`."""
    return METHODS[one_of("method", METHODS)(method)].checked({"method": method, **values}, method)
