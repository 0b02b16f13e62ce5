"""The parts of a report. Each stage of a run gives one `Section`, of text, tables and charts."""

import base64
import io
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, Self

import rich.box
import rich.table

from data.printable import printable
from pipelines.numbers import json_ready
from pipelines.report.download import csv_uri
from pipelines.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#666666", "#f0e442")
_STARTS_WITH_NUMBER = re.compile(r"[+-]?\d")


@dataclass(frozen=True)
class Table:
    """A table whose cells are already formatted. It shows both on the page and in the console."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    wraps: bool = False  # whether the last column is running text

    def data_uri(self) -> str:
        """The table as a CSV file, for the page's download link."""
        return csv_uri(self.columns, self.rows)

    def text_columns(self) -> list[bool]:
        """For each column, whether it holds text, which is aligned left, rather than figures."""
        is_text = [
            not any(_STARTS_WITH_NUMBER.match(cell) for cell in cells)
            for _, *cells in zip_longest(self.columns, *self.rows, fillvalue="")
        ]
        is_text[0] = True
        if self.wraps:
            is_text[-1] = True
        return is_text

    def __rich__(self) -> rich.table.Table:
        table = rich.table.Table(title=self.title, caption=self.note, box=rich.box.SIMPLE_HEAD)
        for column, is_text in zip(self.columns, self.text_columns(), strict=False):
            table.add_column(column, justify="left" if is_text else "right", overflow="fold")
        for row in self.rows:
            table.add_row(*row)
        return table


@dataclass(frozen=True)
class Chart:
    """A Matplotlib figure, with a title above it and a note below."""

    title: str
    figure: "Figure | str"  # a chart that was restored from a snapshot has only its data URI
    note: str = ""

    def data_uri(self) -> str:
        """The figure as an SVG image, to embed in the page.

        Its text is not turned into outlines. So the browser picks the fonts, and can show names in
        scripts that Matplotlib's own font lacks.
        """
        if isinstance(self.figure, str):
            return self.figure
        from matplotlib import rc_context

        image = io.BytesIO()
        with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            self.figure.savefig(image, format="svg", metadata={"Date": None})
        svg = printable(image.getvalue().decode())  # XML cannot hold a name's control characters
        return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


# Drawing a chart takes about a second. So a block may be a function that draws one, which is called
# only if a page is written.
Block = str | Table | Chart | Callable[[], Chart]


@dataclass(frozen=True)
class Section:
    """What one stage has found. The page opens with all the answers, and the blocks follow."""

    title: str
    answer: str  # which method to use, by how much it wins, and how sure that is
    blocks: Sequence[Block] = ()
    summary: Mapping[str, Any] = field(default_factory=dict)  # for summary.json
    results: Results | None = None  # what the answer and the blocks were read from
    best_trained: Mapping[str, Any] | None = None  # the figures of the best policy on validation
    meets_request: bool = True  # False if no method keeps the bounds; a command then exits with 1

    @property
    def printed(self) -> list[str | Table]:
        """The blocks that a console can show."""
        return [block for block in self.blocks if isinstance(block, str | Table)]

    def drawn(self) -> Self:
        """A copy in which each function among the blocks is replaced by the chart that it draws."""
        return replace(self, blocks=[each() if callable(each) else each for each in self.blocks])

    def state(self) -> dict[str, Any]:
        """The section in plain values, for a snapshot. It leaves out `results`."""
        figures = json_ready({"summary": self.summary, "best_trained": self.best_trained})
        blocks = [_block_state(block) for block in self.drawn().blocks]
        return {
            "title": self.title,
            "answer": self.answer,
            "blocks": blocks,
            "meets_request": self.meets_request,
            **figures,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(
            title=state["title"],
            answer=state["answer"],
            blocks=[_block_from_state(block) for block in state["blocks"]],
            summary=state["summary"],
            best_trained=state.get("best_trained"),
            meets_request=state.get("meets_request", True),
        )


def _block_state(block: Block) -> str | dict[str, object]:
    if isinstance(block, str):
        return block
    if isinstance(block, Chart):
        return vars(block) | {"figure": block.data_uri()}
    return vars(block)


def _block_from_state(state: str | dict[str, Any]) -> Block:
    if isinstance(state, str):
        return state
    if "figure" in state:
        return Chart(**state)
    return Table(**state)


def new_figure(
    rows: int = 1, columns: int = 1, height: float = 3.4, width: float = 9, **options: Any
) -> tuple["Figure", Any]:
    """A figure in the report's style, with its size in inches, and its axes.

    `options` go to `Figure.subplots`, which gives one `Axes` or an array of them.
    """
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.subplots(rows, columns, **options)
    for each in figure.axes:
        each.set_prop_cycle(color=COLOURS)
        each.spines[["top", "right"]].set_visible(False)
        each.set_axisbelow(True)
        each.grid(color="#e8e8e8")
    return figure, axes
