"""Training the search's controller on generated universities."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from cluster import Pool
from data import random_stream
from pipelines.decisions.training import learning_curves, train_learner
from pipelines.report import Section
from pipelines.run_folder import RunFolder
from pipelines.run_record import RunSettings
from rl.search.training import ControlDqn, ControlProblem, Exercise
from sim.exams.office_search import search_of
from sim.exams.universities import draw_university

EXAMS = (50, 200)
WORK_S = (0.012, 0.08)  # so that thousands of searches take minutes


class ControlRun(RunSettings):
    dqn: ControlDqn = ControlDqn()

    @property
    def inputs(self) -> list[Path]:
        return self.dqn.inputs


@lru_cache(maxsize=256)  # each is played several times, and those of validation again and again
def exercise(seed: int) -> Exercise:
    rng = random_stream(seed, "exercise")
    problem = draw_university(seed, EXAMS, has_rooms=rng.random() < 0.5)
    return Exercise.of(search_of(problem), float(np.exp(rng.uniform(*np.log(WORK_S)))), seed)


CONTROL = ControlProblem(exercise)


def train_controller(settings: ControlDqn, pool: Pool, folder: RunFolder) -> Section:
    trained = train_learner("dqn", settings, CONTROL, pool, folder)
    curves = learning_curves([trained], "generated universities")
    return Section(
        "Control of the search", trained.selection.verdict(), [curves], trained.summary()
    )
