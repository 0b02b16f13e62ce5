"""A user's own rule: a Python function that scores one queue."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from data.user_code.loading import user_code_error
from sim.terminal.engine.model import Terminal
from sim.terminal.engine.state import State
from sim.terminal.features import Queue, describe_open
from sim.terminal.policies.base import Decider, HandOver, PythonPolicy


@dataclass(frozen=True)
class OwnRule(PythonPolicy):
    """The open queue with the lowest score is chosen."""

    score: Callable[[Queue], float]
    path: Path | None = None  # the file that it came from

    def decider(self, parameters: HandOver, terminal: Terminal, state: State) -> Decider:
        def decide() -> int:
            queues = describe_open(terminal, state)
            parameters.scores[list(queues)] = [self._checked(queue) for queue in queues.values()]
            return min(queues, key=parameters.scores.__getitem__)

        return decide

    def _checked(self, queue: Queue) -> float:
        try:
            value = self.score(queue)
            if math.isnan(value):
                raise ValueError("score returned NaN")
        except Exception as error:
            if self.path is None:
                raise
            raise user_code_error(self.path, error) from None
        return value
