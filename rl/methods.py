"""The one table of learners, and the part of it that a problem is offered."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from pydantic import create_model

from data import Settings
from data.errors import InputError, one_of
from data.user_code.loading import load_user_code
from rl.auto.training import Auto
from rl.dqn.training import Dqn, PlanningDqn
from rl.es.training import Es
from rl.gp.training import Gp
from rl.iteration.training import PolicyIteration
from rl.learner_settings import Interface, LearnerSettings, Presets
from rl.td.training import Td


class Learner(NamedTuple):
    kind: type[LearnerSettings]
    makes: str  # what it trains, for a report's glossary


LEARNERS = {
    "auto": Learner(Auto, "the better of a formula and a small network, which shared one budget"),
    "drl": Learner(Dqn, "a Q-network that picks a candidate"),
    "drl-hh": Learner(Dqn, "a Q-network that picks one of several rules at each decision"),
    "drl-ga-hh": Learner(
        PlanningDqn,
        "a Q-network that picks a queue, a rule, or a genetic algorithm that plans ahead",
    ),
    "drl-gasn-hh": Learner(
        PlanningDqn, "a Q-network that may call a genetic algorithm with a surrogate network in it"
    ),
    "gp": Learner(Gp, "a formula that scores each candidate, found by genetic programming"),
    "es": Learner(Es, "a small network that scores each candidate, found by evolution strategies"),
    "policy-iteration": Learner(
        PolicyIteration, "a network that scores each candidate, and learns from its own searches"
    ),
    "td": Learner(Td, "a network of the values of states, found by temporal-difference learning"),
}


class Learners:
    """The learners of a problem: all those of the table that need only interfaces which it has.

    This class serves any decision problem. A problem subclasses it to state other interfaces, or
    to give learners other defaults or more keys.
    """

    INTERFACES: ClassVar[tuple[Interface, ...]] = (Interface.FORMULAS, Interface.DECISIONS)

    PRESETS: ClassVar[Presets] = {}
    """These take the place of a learner's own presets."""

    EXTRA_KEYS: ClassVar[Mapping[type, type[Settings]]] = {}
    """A learner that is a subclass of a key also gets the fields and methods of its value."""

    @classmethod
    def methods(cls) -> dict[str, type[LearnerSettings]]:
        return {
            method: _adapted(each.kind, cls)
            for method, each in LEARNERS.items()
            if each.kind.NEEDS in cls.INTERFACES
        }

    @classmethod
    def learner(cls, method: str, **values: Any) -> Any:
        """A method's settings, such as `learner("drl-hh", rounds=50)`.

        Args:
            method: A name, or a Python file with a subclass of `LearnerSettings` called `Method`.
            values: Settings that differ from the method's defaults.
        """
        if str(method).endswith(".py"):
            kind = _adapted(cls._users_learner(Path(method)), cls)
        else:
            methods = cls.methods()
            kind = methods[one_of("method", methods)(str(method))]
        return kind.checked({"method": method, **values}, method)

    @classmethod
    def _users_learner(cls, path: Path) -> type[LearnerSettings]:
        kind = load_user_code(path, "Method")
        if not (isinstance(kind, type) and issubclass(kind, LearnerSettings)):
            raise InputError(f"{path}: Method must be a subclass of rl.LearnerSettings")
        if kind.NEEDS not in cls.INTERFACES:
            raise InputError(f"{path}: Method needs {kind.NEEDS.value}, which this problem lacks")
        return kind


def _adapt(kind: type[LearnerSettings], learners: type[Learners]) -> type[LearnerSettings]:
    """The learner's class, with the presets and extra keys of a subclass of `Learners`."""
    extras = [keys for base, keys in learners.EXTRA_KEYS.items() if issubclass(kind, base)]
    presets = {method: learners.PRESETS.get(method, own) for method, own in kind.PRESETS.items()}
    if not extras and presets == kind.PRESETS:
        return kind
    bases: tuple[type[Any], ...] = (*extras, kind)
    adapted: Any = create_model(kind.__name__, __base__=bases, __module__=kind.__module__)
    adapted.PRESETS = presets
    # No module holds this class, so a worker makes it again from its parts.
    adapted.__reduce__ = lambda self: (_empty, (kind, learners), self.__getstate__())
    return adapted


_adapted: Callable[..., type[LearnerSettings]] = cache(_adapt)  # one class for each pair


def _empty(kind: type[LearnerSettings], learners: type[Learners]) -> LearnerSettings:
    adapted = _adapted(kind, learners)
    return adapted.__new__(adapted)


METHODS = Learners.methods()
learner = Learners.learner
