"""The ways in which Gymnasium environments give their observations, masks and actions."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym
from numpy.typing import ArrayLike

from data import InputError

MASK = "action_mask"

# From an observation and its info to the mask. None means that every action is allowed.
MaskReader = Callable[[Any, Any], ArrayLike | None]


def attribute_of(env: gym.Env, name: str) -> Any:
    """That of the environment, or of one that it wraps; or None."""
    return env.get_wrapper_attr(name) if env.has_wrapper_attr(name) else None


def mask_reader(env: gym.Env, observation: Any, info: Mapping[str, Any]) -> MaskReader:
    """Given what `reset` returned, finds where this environment keeps its mask."""
    if MASK in info:
        return _from_info
    if isinstance(observation, Mapping) and MASK in observation:  # as RLlib has it
        return lambda observation, _: observation[MASK]
    if method := attribute_of(env, "action_masks"):  # as sb3-contrib has it
        return lambda *_: method()
    # A mask under another name must not pass for none, which would allow every action.
    for key in (*info, *(observation if isinstance(observation, Mapping) else ())):
        if "mask" in str(key).lower():
            raise InputError(f'{key!r} looks like a mask of actions; give it as info["{MASK}"]')
    return no_mask


def no_mask(_: Any, info: Any) -> None:
    if isinstance(info, Mapping) and MASK in info:
        raise _inconsistent_mask()


def _from_info(_: Any, info: Any) -> ArrayLike:
    try:
        return info[MASK]
    except (KeyError, TypeError):
        raise _inconsistent_mask() from None


def _inconsistent_mask() -> InputError:
    return InputError(
        f'reset and step must both give info["{MASK}"], or neither if every action is allowed'
    )


def without_mask(observation: Any) -> Any:
    """A Dict that holds a mask and one more entry stands for that entry."""
    if isinstance(observation, dict) and len(observation) == 2 and MASK in observation:
        [observation] = [value for key, value in observation.items() if key != MASK]
    return observation


def first_action(env: gym.Env, rows: int) -> int:
    """The action that picks row 0. An environment need not declare its actions."""
    space = getattr(env, "action_space", None)
    if space is None:
        return 0
    if not isinstance(space, gym.spaces.Discrete):
        raise InputError(
            f"its action_space is {space}, and heuray chooses among Discrete actions only. Offer "
            "a row of the observation for each value that is worth trying, and make the "
            "action_space Discrete"
        )
    if space.n != rows:
        raise InputError(
            f"its action_space has {space.n} actions, but its observation has {rows} rows. Each "
            "action needs a row of its own, such as one with a feature `is_wait` for waiting"
        )
    return int(space.start)
