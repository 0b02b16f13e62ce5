"""The ways in which Gymnasium environments give their observations, masks and actions."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym
from numpy.typing import ArrayLike

from data import InputError
from sim.decisions.encoding import MASK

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
    if callable(method := attribute_of(env, "action_masks")):  # as sb3-contrib has it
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


def discrete_actions(env: gym.Env) -> gym.spaces.Discrete | None:
    """None if the environment declares no actions."""
    space = getattr(env, "action_space", None)
    if space is None or isinstance(space, gym.spaces.Discrete):
        return space
    raise InputError(
        f"its action_space is {space}, and heuray chooses among Discrete actions only. List the "
        "values that are worth trying, and let a gymnasium.ActionWrapper turn a Discrete action "
        "into one of them"
    )
