"""How the terminal's learners are tuned."""

from data import InputError
from pipelines.terminal.settings import TerminalSettings
from pipelines.tune.decisions import DecisionSubject


class TerminalSubject(DecisionSubject):
    def __init__(self, table: TerminalSettings, name: str, seed: int) -> None:
        problem, *others = table.problems()
        if others:
            raise InputError("a sweep takes one data set, and terminal.datasets names several")
        super().__init__(table, name, seed, problem)


TUNING = TerminalSubject
