"""Loading the largest generated university from a file, and the speed of search on it."""

import tempfile
import time
from pathlib import Path

from data import write_table
from pipelines.bench.timing import peak_mb
from pipelines.exams.solving import solve
from sim.exams import load
from sim.exams.engine.model import build_model
from sim.exams.generator import UNIVERSITIES, University, generate_enrolments


def write_enrolments(path: Path, university: University, seed: int) -> None:
    made = generate_enrolments(university, seed)
    write_table(path, {"student": made.pairs[:, 0], "exam": made.pairs[:, 1]})


def measure(seed: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "enrolments.csv")
        write_enrolments(path, UNIVERSITIES["largest"], seed)
        started_s = time.perf_counter()
        problem = load(path, periods=UNIVERSITIES["largest"].periods)
        build_model(problem)
        load_s = time.perf_counter() - started_s
    solution = solve(problem, seconds=5, workers=1, seed=seed)
    return {
        "exams": len(problem.exams),
        "students": len(problem.enrolments.students),
        "load_s": load_s,
        "steps_per_s": solution.steps / solution.seconds,
        "peak_mb": peak_mb(),
    }
