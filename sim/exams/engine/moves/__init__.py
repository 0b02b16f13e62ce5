"""The low-level heuristics of the plain search, by name and by number.

- `ejection` moves an exam, and displaces those that it would clash with.
- `exchanges` has Kempe chains, and swaps of two exams or of two periods.
- `tournaments` has the exam paper's four moves.
- `proposals` has what they all share.
"""

from data.compiled import inner_kernel
from sim.exams.engine.model import PeriodModel
from sim.exams.engine.moves.ejection import eject
from sim.exams.engine.moves.exchanges import kempe_chain, swap, whole_periods
from sim.exams.engine.moves.tournaments import random_move, tournament
from sim.exams.engine.state import PeriodState
from sim.search import Effort

MOVES = ("clashes", "seats", "spacing", "random", "eject", "kempe", "swap", "periods")
STRONG_MOVES = {"eject": 60.0, "kempe": 38.0, "swap": 1.5, "periods": 0.5}  # with their shares
PAPER_MOVES = dict.fromkeys(MOVES[:4], 1.0)
# The effort of `periods` depends on the instance, so `ExamSearch.effort` computes it.
EFFORTS = {
    "clashes": Effort(26, 80, 100),
    "seats": Effort(31, 80, 100),
    "spacing": Effort(105, 0, 200),
    "random": Effort(18, 0, 100),
    "eject": Effort(32, 200, 390),
    "kempe": Effort(25, 430, 950),
    "swap": Effort(12, 200, 400),
}
# Indices into MOVES. The first three are the constraints of `tournaments`.
_RANDOM, _EJECT, _KEMPE, _SWAP, _PERIODS = range(3, 8)


@inner_kernel
def propose_move(model: PeriodModel, state: PeriodState, move: int) -> float:
    if move == _EJECT:
        return eject(model, state)
    if move == _KEMPE:
        return kempe_chain(model, state)
    if move == _SWAP:
        return swap(model, state)
    if move == _PERIODS:
        return whole_periods(model, state)
    if move == _RANDOM:
        return random_move(model, state)
    return tournament(model, state, move)
