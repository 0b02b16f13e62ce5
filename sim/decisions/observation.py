"""Turn a view into a network's observation: one row for each candidate."""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from data.errors import InputError, one_of
from sim.decisions.expressions import Tokens, parse
from sim.decisions.network_spec import Context, QNetworkSpec, Scale
from sim.decisions.program import assemble, execute
from sim.decisions.view import Layout, View, lowest, new_view

RUNNER_UP = 0.9  # a hint is 1 for its rule's pick, and falls from here as a score falls behind


class Observer(NamedTuple):
    operations: np.ndarray  # for the features and heuristics that are formulas
    features: np.ndarray  # their rows in the view's table
    scales: np.ndarray  # (feature, 3): the centre, one over the spread, and whether it clips
    input_range: float
    rules: np.ndarray  # hints, then heuristics: a row of the table, or ~n for coded rule n
    steepness: np.ndarray  # by hint: one over its usual lead
    picks: np.ndarray  # the candidate that each of those picked last


def new_observer(spec: QNetworkSpec, context: Context, layout: Layout) -> tuple[Observer, View]:
    names = (*spec.hints, *spec.heuristics)
    coded = {name: layout.coded_rules.index(name) for name in names if name in layout.coded_rules}
    written = {name: _rule(name, context, layout) for name in names if name not in coded}
    formulas = [*map(parse, spec.features), *written.values()]
    program = assemble(formulas, layout.variables, layout.most_candidates)
    features, rule_rows = np.split(program.results, [len(spec.features)])
    places = {name: ~n for name, n in coded.items()} | dict(zip(written, rule_rows, strict=True))
    scales = np.array([scale_of(name, context, layout) for name in spec.features], float)
    scales[:, 1] = 1 / scales[:, 1]
    rules = np.array([places[name] for name in names], np.int64)
    observer = Observer(
        program.operations,
        features,
        scales,
        float(spec.input_range),
        rules,
        np.array([1 / context.leads.get(name, 1e-300) for name in spec.hints], float),
        np.zeros_like(rules),
    )
    reads = {token for formula in formulas for token in formula}
    return observer, new_view(layout, program.table, reads, list(coded.values()))


def _rule(name: str, context: Context, layout: Layout) -> Tokens:
    try:
        tokens = parse(context.rules.get(name, name))
        assemble([tokens], layout.variables, 1)
    except InputError:
        if " " not in name:  # more likely a misspelt name than a formula
            one_of("heuristic", [*layout.coded_rules, *context.rules])(name)
        raise
    return tokens


def scale_of(feature: str, context: Context, layout: Layout) -> Scale:
    if feature in context.scales:
        return context.scales[feature]
    half = layout.ranges[one_of("feature", layout.ranges)(feature)] / 2
    return Scale(half, half, clips=True)


@kernel(allocates=False, forceinline=False)
def observe(observer: Observer, view: View, out: np.ndarray) -> None:
    """Fill every row of `out`. Those beyond the view's candidates look closed."""
    count, features = view.moment[0].candidates, len(observer.features)
    execute(observer.operations, view.table, count)
    for candidate, row in enumerate(out):
        is_open = candidate < count and view.mask[candidate]
        for index, place in enumerate(observer.features):
            value = -1.0
            if is_open:
                value = _scaled(view.table[place, candidate], observer.scales[index])
            row[index] = observer.input_range * value
        for index in range(features, len(row) - 1):
            row[index] = 0
        row[-1] = is_open
    for index, place in enumerate(observer.rules):
        picked = view.proposals[~place] if place < 0 else lowest(view, view.table[place])
        if index < len(observer.steepness) and place >= 0:
            for candidate in range(count):
                behind = view.table[place, candidate] - view.table[place, picked]
                nearness = RUNNER_UP / (1 + behind * observer.steepness[index])
                out[candidate, features + index] = (
                    nearness if view.mask[candidate] and nearness > 0 else 0
                )
        observer.picks[index], out[picked, features + index] = picked, 1


@inner_kernel
def _scaled(value: float, scale: np.ndarray) -> float:
    """Squeezing keeps the order of extreme values, which are the ones that a rule picks."""
    shifted = (value - scale[0]) * scale[1]
    if np.isnan(shifted):
        return 0.0
    if scale[2]:
        return max(-1.0, min(1.0, shifted))
    shifted = max(-1e6, min(1e6, shifted))
    return 2 * shifted / (2 + abs(shifted))
