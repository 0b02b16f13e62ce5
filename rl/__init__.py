"""Whatever learns over `sim`. Ray and torch are imported only when training starts."""

from rl.learner_settings import LearnerSettings
from rl.methods import METHODS, learner
from rl.selection import Selection

__all__ = ["METHODS", "LearnerSettings", "Selection", "learner"]
