"""A problem's basic constraints as matrices, for the search and the proofs of infeasibility."""

import numpy as np
from scipy.sparse import csr_array

from sim.exams.problem import ExamProblem


def shared_students(problem: ExamProblem) -> csr_array:
    """The conflict graph: for every two exams, the number of students who sit both."""
    pairs = problem.enrolments.pairs
    shape = len(problem.enrolments.students), len(problem.exams)
    sits = csr_array((np.ones(len(pairs), np.int32), tuple(pairs.T)), shape)
    shared = csr_array(sits.T @ sits)
    shared.setdiag(0)
    shared.eliminate_zeros()
    shared.sort_indices()
    return shared


def allowed_periods(problem: ExamProblem) -> np.ndarray:
    """For each exam and period, whether the exam's length, pins and forbidden periods allow it."""
    lengths = np.array([problem.minutes.get(exam, 0) for exam in range(len(problem.exams))])
    allowed = lengths[:, None] <= [period.minutes for period in problem.periods]
    for exam, periods in problem.pinned.items():
        allowed[exam] &= np.isin(range(len(problem.periods)), list(periods))
    for exam, periods in problem.forbidden.items():
        allowed[exam, list(periods)] = False
    return allowed
