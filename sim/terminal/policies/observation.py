"""What a Q-network sees and what it may do."""

from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, model_validator

from data import Settings
from data.compiled import kernel
from data.errors import one_of
from sim.terminal.features import FEATURES, Queue, describe, survey
from sim.terminal.model import Terminal
from sim.terminal.plans import MAX_VISION, GaSettings
from sim.terminal.policies.heuristics import HEURISTICS, THESIS_HEURISTICS, Menu, new_menu, propose
from sim.terminal.policies.mch import Mch
from sim.terminal.state import NONE, State, remaining

# In place of an action's queue:
PLAN = -2  # it calls a GA
CLOSED = -3  # its queue is empty, and the network is left to learn that

# Features are cut off here, so that a long shift or a large port looks like nothing new.
RANGES = Queue(
    remaining=40,
    empty_s=400,
    assigned=8,
    demand=6,
    arrived=4,
    loading=1,
    loaded_s=400,
    yard_wait_s=300,
    reach_s=900,
    starves_s=1200,
    truck_wait_s=600,
    crane_wait_s=600,
    work_s=5000,
    lead_s=1200,
    service_s=300,
    pace=2.5,
    pressure=1,
    shortage=0.8,
)

Feature = Annotated[str, AfterValidator(one_of("feature", FEATURES))]
HeuristicName = Annotated[str, AfterValidator(one_of("heuristic", HEURISTICS))]


class Design(Settings):
    """A Q-network's inputs, actions and layers."""

    # `set` scores each queue with shared weights, and gives an action the score of the queue it
    # picks. `flat` is the thesis's: all queues in, all actions out, for a fixed number of cranes.
    shape: Literal["set", "flat"] = "set"
    features: tuple[Feature, ...] = FEATURES
    input_range: PositiveFloat = 2.0  # features are scaled to plus or minus this
    heuristics: tuple[HeuristicName, ...] = THESIS_HEURISTICS
    visions: tuple[Annotated[int, Field(ge=2, le=MAX_VISION)], ...] = ()  # one GA action for each
    queues: bool = False  # whether each work queue is an action
    hidden: tuple[PositiveInt, PositiveInt] = (64, 64)
    dueling: bool = True
    masked: bool = True  # whether empty queues are hidden from it while it learns
    ga: GaSettings = GaSettings()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.features[:1] != FEATURES[:1]:
            raise ValueError(f"the first feature must be {FEATURES[0]!r}: it marks the open queues")
        if not (self.heuristics or self.queues):
            raise ValueError("a network needs heuristics or queues to choose from")
        if self.visions and not self.queues:
            raise ValueError(
                "visions need queues = true: a plan's steps are learnt as queue actions"
            )
        if not self.masked and self.shape == "set":
            raise ValueError("only a flat network can do without the mask")
        return self

    def actions(self, cranes: int) -> list[str]:
        queues = [f"queue-{crane + 1}" for crane in range(cranes if self.queues else 0)]
        return [*self.heuristics, *(f"ga-{vision}" for vision in self.visions), *queues]

    def observation_size(self, cranes: int) -> int:
        return cranes * len(self.features) + len(self.actions(cranes))


class Observer(NamedTuple):
    """Writes observations: each queue's scaled features, then the queue that each action picks.

    An action that is not allowed picks NONE.
    """

    cranes: int  # room for this many; missing ones look closed
    features: np.ndarray
    scales: np.ndarray
    input_range: float
    heuristics: np.ndarray
    plans: int
    closed: int  # what the action of an empty queue picks
    menu: Menu


def new_observer(design: Design, mch: Mch | None, terminal: Terminal, cranes: int) -> Observer:
    features = np.array([FEATURES.index(name) for name in design.features])
    return Observer(
        cranes,
        features,
        1 / np.array(RANGES, float)[features],
        float(design.input_range),
        np.array([HEURISTICS.index(name) for name in design.heuristics], np.int64),
        len(design.visions),
        NONE if design.masked else CLOSED,
        new_menu(mch, terminal),
    )


@kernel(allocates=False)
def observe(observer: Observer, terminal: Terminal, state: State, out: np.ndarray) -> None:
    width, overall = len(observer.features), survey(terminal, state)
    picks = out[observer.cranes * width :]
    for action, heuristic in enumerate(observer.heuristics):
        picks[action] = propose(observer.menu, heuristic, terminal, state)
    first_queue = len(observer.heuristics) + observer.plans
    picks[len(observer.heuristics) : first_queue] = PLAN
    picks[first_queue:] = observer.closed
    for crane in range(observer.cranes):
        inputs = out[crane * width : (crane + 1) * width]
        if crane >= len(state.cranes) or not remaining(terminal, state, crane):
            inputs[:] = -observer.input_range
            continue
        queue = describe(terminal, state, overall, crane)
        for index, feature in enumerate(observer.features):
            share = min(1.0, queue[feature] * observer.scales[index])
            inputs[index] = observer.input_range * (2 * share - 1)
        if first_queue < len(picks):
            picks[first_queue + crane] = crane
