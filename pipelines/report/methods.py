"""How a report introduces its methods: a colour, a bar and a line of words for each."""

import math
import re
from collections.abc import Iterable, Mapping
from itertools import cycle
from pathlib import PurePath
from textwrap import fill

from pipelines.report.parts import COLOURS, Chart, Table, new_figure

Palette = Mapping[str, str]  # a colour for each method

# A comparison may have twenty methods, so Paul Tol's muted colours extend the report's own. The
# report's yellow comes last, since it is the hardest to see on white.
_MUTED = "#332288 #999933 #882255 #44aa99 #ddcc77 #aa4499 #117733 #cc6677 #88ccee #663333 #bbbbbb"
_METHOD_COLOURS = (*COLOURS[:-1], *_MUTED.split(), "#222222", COLOURS[-1])
LABEL_CHARACTERS = 28  # the most on one line of a bar's label

# A method that is a policy's file, perhaps with +search. A formula may hold a slash too.
_POLICY_FILE = re.compile(r".+\.(json|safetensors|py)(\+search[\w.-]*)?")


def palette(methods: Iterable[str]) -> Palette:
    """A colour for each method, for all charts of a section to share.

    Colours go by position, so methods that are added at the end do not change those of the others.
    """
    return dict(zip(dict.fromkeys(methods), cycle(_METHOD_COLOURS)))


def short_names(methods: Iterable[str]) -> dict[str, str]:
    """What to call each method in a table, where a file's whole path would crowd out the figures.

    A file is called by its name, with only as many of its folders as tell it from the others.
    """

    def parts_of(name: str) -> tuple[str, tuple[str, ...]]:
        """In a comparison of several runs, a name starts with its source and a colon."""
        if not _POLICY_FILE.fullmatch(name):
            return "", (name,)
        source, colon, path = name.rpartition(":")
        return source + colon, PurePath(path).parts

    parts = {name: parts_of(name) for name in methods}

    def short(name: str) -> str:
        source, own = parts[name]
        rivals = [path for other, (each, path) in parts.items() if each == source and other != name]
        for count in range(1, len(own)):
            if all(path[-count:] != own[-count:] for path in rivals):
                return source + str(PurePath(*own[-count:]))
        return name

    return {name: short(name) for name in parts}


def glossary(meanings: Mapping[str, str]) -> Table:
    """A table that says in a few words what each method does."""
    rows = [[method, meaning] for method, meaning in meanings.items()]
    return Table("What each method is", ["method", "what it does"], rows, wraps=True)


def ranking_chart(
    title: str,
    values: Mapping[str, float],
    colours: Palette,
    recommended: str | None,
    spec: str = ",.2f",
    note: str = "Less is better.",
) -> Chart:
    """A bar for each method, in the order given, with its value formatted by `spec`."""
    labels = []
    for name in values:
        label = fill(name, LABEL_CHARACTERS)
        labels.append(f"{label}\n(recommended)" if name == recommended else label)
    # The vertical unit is a line of text. Rows go down from 0, each as tall as its label and a gap.
    heights = [0.7 + len(label.splitlines()) for label in labels]
    centres = [-sum(heights[:row]) - height / 2 for row, height in enumerate(heights)]
    figure, axes = new_figure(height=0.2 + 0.17 * sum(heights), width=5.4)
    lengths = [value if math.isfinite(value) else 0 for value in values.values()]
    bars = axes.barh(centres, lengths, height=1.2, color=[colours[name] for name in values])
    texts = [f"{value:z{spec}}" if math.isfinite(value) else "n/a" for value in values.values()]
    axes.bar_label(bars, texts, padding=3)
    axes.set_yticks(centres, labels, parse_math=False)
    for name, tick in zip(values, axes.get_yticklabels(), strict=True):
        tick.set_fontweight("bold" if name == recommended else "normal")
    axes.set(xticks=[], xmargin=0.3, ylim=(-sum(heights), 0))
    axes.spines["bottom"].set_visible(False)
    axes.grid(False)
    return Chart(title, figure, note)
