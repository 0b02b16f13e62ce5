"""The trainable dispatch methods, by name."""

from pathlib import Path
from typing import Any

from data.errors import InputError, one_of
from data.user_code import load_user_code
from rl.dqn.settings import DqnSettings
from rl.gp.settings import GpSettings
from rl.learner_settings import LearnerSettings

METHODS: dict[str, type[LearnerSettings]] = {
    method: kind for kind in (DqnSettings, GpSettings) for method in kind.PRESETS
}


def learner(method: str, **values: Any) -> LearnerSettings:
    """A method's settings, such as `learner("drl-hh", preset="paper", rounds=50)`.

    A method is a name, or a Python file with a subclass of `LearnerSettings` called `Method`.
    """
    if str(method).endswith(".py"):
        kind = load_user_code(Path(method), "Method")
        if not (isinstance(kind, type) and issubclass(kind, LearnerSettings)):
            raise InputError(f"{method}: Method must be a subclass of rl.LearnerSettings")
    else:
        kind = METHODS[one_of("method", METHODS)(str(method))]
    return kind.checked({"method": method, **values}, method)
