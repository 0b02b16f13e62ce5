"""Learners that know no problem. Ray and torch are imported only when training starts."""

from rl.learner_settings import Interface, LearnerSettings
from rl.methods import METHODS, Learners, learner
from rl.policy_files import load_policy
from rl.selection import Selection

__all__ = [
    "METHODS",
    "Interface",
    "LearnerSettings",
    "Learners",
    "Selection",
    "learner",
    "load_policy",
]
