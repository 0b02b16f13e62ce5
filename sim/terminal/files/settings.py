"""The settings that describe a user's terminal and its shift.

Each is at once an option of the commands, a key of a config's `[terminal]` table, and an argument
of `read_problem`.
"""

from functools import partial
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from data.settings import Option, Settings
from data.tables.settings import ColumnsOption, SheetOption
from sim.terminal.generator import SPEED_M_PER_S

SPEED_RANGE_M_PER_S = (0.1, 100.0)
MAX_SWAP_WINDOW = 1_000

TimeText = Annotated[str, BeforeValidator(str)]  # TOML has types of its own for times

_terminal_option = partial(Option, panel="Your own terminal")
_shift_option = partial(Option, panel="The shift")


class TerminalInput(Settings):
    tasks: Annotated[
        Path | None,
        _terminal_option("A table of the containers to move: task, source, destination."),
    ] = None
    layout: Annotated[
        Path | None, _terminal_option("A table of the cranes and the depot: node, kind, x_m, y_m.")
    ] = None
    trucks: Annotated[int | None, _terminal_option("The size of the fleet.")] = None
    speed: Annotated[float, Field(allow_inf_nan=True), _terminal_option("Truck speed in m/s.")] = (
        SPEED_M_PER_S
    )
    travel: Annotated[
        Path | None,
        _terminal_option(
            "A table of travel times, in place of positions and speed: from, to, travel_s."
        ),
    ] = None
    service_log: Annotated[
        Path | None, _terminal_option("Past moves to fit service times to: node, service_s.")
    ] = None
    pauses: Annotated[Path | None, _shift_option("When cranes pause: node, start_s, end_s.")] = None
    outside_trucks: Annotated[
        Path | None, _shift_option("Other trucks at the yard cranes: node, per_hour.")
    ] = None
    columns: ColumnsOption = None
    sheet: SheetOption = None

    # The rest, like `trucks`, apply to a generated data set too. With None, it keeps its own.
    swap_window: Annotated[
        int | None,
        _shift_option("A quay crane may serve a task this many places early. The default is 0."),
    ] = None
    # A config may also give these as {vessel = time}.
    deadlines: Annotated[
        dict[str, TimeText] | tuple[TimeText, ...] | None,
        _shift_option(
            "When a vessel must be finished. A TIME alone holds for all vessels. Repeatable.",
            "--deadline",
            "VESSEL=TIME",
        ),
    ] = None
    start: Annotated[
        TimeText | None,
        _shift_option(
            "When the shift starts, as 06:00 or 2027-06-25T06:00. The default is the first "
            "ready time in the layout.",
            metavar="TIME",
        ),
    ] = None

    @model_validator(mode="after")
    def _check_ranges(self) -> Self:
        """`Problem` checks the number of trucks, since `fleet` changes it."""
        slowest, fastest = SPEED_RANGE_M_PER_S
        if not slowest <= self.speed <= fastest:
            raise ValueError(f"speed must be from {slowest} to {fastest:g} m/s, not {self.speed}")
        if self.swap_window is not None and not 0 <= self.swap_window <= MAX_SWAP_WINDOW:
            raise ValueError(
                f"`swap_window` must be from 0 to {MAX_SWAP_WINDOW:,}, not {self.swap_window}"
            )
        return self
