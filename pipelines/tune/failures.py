"""Explains why a trial failed, from the text of the errors that Tune has logged for it."""

import re
from dataclasses import dataclass, field

from cluster.deaths import Death, WorkerLocation, reason_to_give_up

_FAILURE_HEADING = re.compile(r"^Failure # \d+ .*\n", re.MULTILINE)
# One frame of a traceback, with the indented lines that quote its source.
_FRAME = re.compile(r'^  File "(?P<file>.+)", line (?P<line>\d+).*\n(?:    .*\n)*', re.MULTILINE)
_OUT_OF_MEMORY = "running low on memory"  # Ray's words when it ends a worker to save the node


@dataclass
class Failures:
    """The failed attempts at one trial. Each either raised an exception or lost its worker."""

    worker: WorkerLocation | None = None  # of the current attempt, once that has started
    _deaths: list[Death] = field(default_factory=list)
    _latest: str = ""  # the text of the latest error

    def add(self, error_log: str) -> None:
        """Take note of the last error in the trial's log, which has ended the current attempt."""
        self._latest = _FAILURE_HEADING.split(error_log)[-1]
        if self.worker and not _FRAME.search(self._latest):
            self._deaths.append(Death(self.worker, _OUT_OF_MEMORY in self._latest))
        self.worker = None

    def reason(self) -> str:
        """What to tell the user once the trial is given up."""
        if frames := list(_FRAME.finditer(self._latest)):
            innermost = frames[-1]
            exception = " ".join(self._latest[innermost.end() :].split())
            return f"{exception} (raised in {innermost['file']}, line {innermost['line']})"
        if reason := reason_to_give_up(self._deaths):
            return reason
        # The workers died of different causes, or before they could start the trial.
        return (
            f"it kept losing its worker. The last time, Ray said: {' '.join(self._latest.split())}"
        )
