"""Cut each recorded decision down to a few candidates, and say how likely each was to be picked.

A set network spends the same time on every candidate, but a decision teaches it little about
those that it would hardly ever pick. So an observation keeps its best-ranked candidates, and those
that it or a heuristic picked. A random few stand for all the others: their open flags hold the
number that each stands for, so that the network's mean over the candidates stays unbiased.
"""

import numpy as np

from data.compiled import kernel
from sim.chance import mix, uniform
from sim.decisions import QNetworkSpec
from sim.decisions.network import RANKED
from sim.decisions.view import NONE

STAND_INS = 3


def shortlist_size(spec: QNetworkSpec, reach: float) -> int:
    """It is 0 if all candidates are kept, as the network or its exploration needs them."""
    if reach == 1 or spec.shape != "set" or spec.visions:
        return 0
    return len(spec.heuristics) + (RANKED + 1 if spec.queues else 0) + STAND_INS


def shortlisted(
    observations: np.ndarray,
    steps: np.ndarray,
    spec: QNetworkSpec,
    exploration: float,
    reach: float,
    seed: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The shorter observations, and each row's chance. This renumbers the picks in `steps`."""
    most = min(shortlist_size(spec, reach), steps["candidates"].max())
    kept = np.zeros((len(steps), most, spec.width), np.float32)
    chances = np.zeros((len(steps), most), np.float32)
    reached = np.array([1, *(exploration * reach ** np.arange(RANKED))])
    _shorten(observations, steps, spec.inputs, reached, seed, kept, chances)
    is_direct = steps["action"] >= spec.first_candidate
    steps["action"][is_direct] = spec.first_candidate + steps["picked"][is_direct]
    return kept, chances


@kernel
def _shorten(
    observations: np.ndarray,
    steps: np.ndarray,
    inputs: int,
    reached: np.ndarray,
    seed: int,
    kept: np.ndarray,
    chances: np.ndarray,
) -> None:
    """`reached` has the chance that exploration gets as far as each place of the ranking."""
    flag = observations.shape[2] - 1
    row_of = np.empty(observations.shape[1], np.int64)
    for decision, step in enumerate(steps):
        observation, rows, others = observations[decision], 0, 0
        row_of[: step.candidates] = NONE
        for candidate in step.ranking:
            if candidate != NONE:
                row_of[candidate] = rows
                rows += 1
        ranked = rows
        for candidate in range(step.candidates):
            if row_of[candidate] == NONE and observation[candidate, flag]:
                is_needed = candidate == step.picked
                for column in range(inputs, flag):
                    is_needed |= observation[candidate, column] > 0
                if is_needed:
                    row_of[candidate] = rows
                    rows += 1
                else:
                    others += 1
        needed, room = rows, min(others, kept.shape[1] - rows)
        weight, own_seed = others / max(1, room), mix(seed, decision)
        for candidate in range(step.candidates):
            if row_of[candidate] == NONE and observation[candidate, flag]:
                if uniform(own_seed, candidate) * others < room:  # Knuth's selection sampling
                    row_of[candidate] = rows
                    rows += 1
                    room -= 1
                others -= 1
            if row_of[candidate] != NONE:
                for column in range(flag + 1):
                    kept[decision, row_of[candidate], column] = observation[candidate, column]
        for row in range(rows):
            if row < ranked:
                chances[decision, row] = reached[row] - reached[row + 1]
            elif ranked == RANKED:  # they share the chance of going beyond the ranking
                chances[decision, row] = reached[RANKED] / (rows - ranked)
            if row >= needed:
                kept[decision, row, flag] = weight
        if ranked < RANKED or rows == ranked:  # exploration stops at the last place
            chances[decision, ranked - 1] = reached[ranked - 1]
        step.picked, step.candidates = row_of[step.picked], rows
