"""Turn the view of a decision into a network's observation.

An observation has a row for each candidate, with these columns in order:

1. Each feature, normalised. A closed candidate has minus `input_range` for all of them.
2. Each hint. It is 1 for the candidate that the hint's rule picks. If the rule is a formula, other
   open candidates get 0.9 / (1 + how far their score is behind, in units of the rule's usual lead).
3. A flag for each heuristic action, which is 1 for the candidate that it picks.
4. A flag that is 1 if the candidate is open.

Only the first two kinds are inputs of the layers. The flags turn candidates' scores into actions'.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from data.errors import InputError, one_of
from sim.decisions.expressions import Tokens, parse
from sim.decisions.network_spec import Context, FeatureScale, QNetworkSpec
from sim.decisions.program import assemble, execute
from sim.decisions.view import Layout, View, lowest, new_view

TIED_HINT = 0.9  # the hint for a candidate that ties with the rule's pick
TINY_LEAD = 1e-300  # stands in for a lead that is not known, so that any loser's hint is 0


class Observer(NamedTuple):
    """What `observe` needs to know of a network. Its rules are the hints, then the heuristics."""

    operations: np.ndarray  # the program that computes all features and rules that are formulas
    features: np.ndarray  # each feature's row in the view's table
    scales: np.ndarray  # (feature, 3): the centre, one over the spread, and whether it clips
    input_range: float
    rules: np.ndarray  # each rule's row in the table, or the negative number ~n for coded rule n
    steepness: np.ndarray  # for each hint, one over its usual lead
    picks: np.ndarray  # the candidate that each rule picked at the latest decision


def new_observer(spec: QNetworkSpec, context: Context, layout: Layout) -> tuple[Observer, View]:
    """An observer, and the view for the problem to fill, whose table is that of the program."""
    names = (*spec.hints, *spec.heuristics)
    coded = {name: layout.coded_rules.index(name) for name in names if name in layout.coded_rules}
    written = {name: _parse_rule(name, context, layout) for name in names if name not in coded}
    formulas = [*map(parse, spec.features), *written.values()]
    program = assemble(formulas, layout.variables, layout.most_candidates)
    feature_rows, rule_rows = np.split(program.results, [len(spec.features)])

    sources = {name: ~number for name, number in coded.items()}
    sources.update(zip(written, rule_rows, strict=True))
    rules = np.array([sources[name] for name in names], np.int64)
    scales = np.array([feature_scale(name, context, layout) for name in spec.features], float)
    scales[:, 1] = 1 / scales[:, 1]
    observer = Observer(
        operations=program.operations,
        features=feature_rows,
        scales=scales,
        input_range=float(spec.input_range),
        rules=rules,
        steepness=np.array([1 / context.leads.get(name, TINY_LEAD) for name in spec.hints], float),
        picks=np.zeros_like(rules),
    )
    reads = {token for formula in formulas for token in formula}
    return observer, new_view(layout, program.table, reads, list(coded.values()))


def _parse_rule(name: str, context: Context, layout: Layout) -> Tokens:
    """The formula of a rule that is given by its name, or as a formula."""
    try:
        tokens = parse(context.rules.get(name, name))
        assemble([tokens], layout.variables, 1)  # which refuses an unknown variable
    except InputError:
        if " " not in name:  # more likely a misspelt name than a formula
            one_of("heuristic", [*layout.coded_rules, *context.rules])(name)
        raise
    return tokens


def feature_scale(feature: str, context: Context, layout: Layout) -> FeatureScale:
    """The scale that the network stores, or else one that maps the problem's range to -1 to 1."""
    if feature in context.scales:
        return context.scales[feature]
    half = layout.ranges[one_of("feature", layout.ranges)(feature)] / 2
    return FeatureScale(half, half, clips=True)


@kernel(allocates=False, forceinline=False)
def observe(observer: Observer, view: View, out: np.ndarray) -> None:
    """Write the observation into `out`. Any rows beyond the view's candidates look closed."""
    count = view.moment[0].candidates
    features = len(observer.features)
    execute(observer.operations, view.table, count)
    for index, source in enumerate(observer.features):
        centre, steepness, clips = observer.scales[index]
        values = view.table[source]
        for candidate in range(count):
            shifted = (values[candidate] - centre) * steepness
            out[candidate, index] = observer.input_range * _bounded(shifted, clips != 0)
    for candidate, row in enumerate(out):
        is_open = candidate < count and view.mask[candidate]
        if not is_open:
            row[:features] = -observer.input_range
        for index in range(features, len(row) - 1):
            row[index] = 0
        row[len(row) - 1] = is_open
    for index, source in enumerate(observer.rules):
        picked = view.proposals[~source] if source < 0 else lowest(view, view.table[source])
        if index < len(observer.steepness) and source >= 0:  # a hint that is a formula
            for candidate in range(count):
                behind = view.table[source, candidate] - view.table[source, picked]
                hint = TIED_HINT / (1 + behind * observer.steepness[index])
                # The comparison also turns NaN into 0.
                out[candidate, features + index] = hint if view.mask[candidate] and hint > 0 else 0
        observer.picks[index] = picked
        out[picked, features + index] = 1


@inner_kernel
def _bounded(shifted: float, clips: bool) -> float:
    """A normalised value, clipped or else squashed. NaN becomes 0.

    Squashing (by the softsign function) keeps the order of extreme values, which clipping loses.
    That matters because a rule usually picks the candidate with an extreme value.
    """
    if np.isnan(shifted):
        return 0.0
    if clips:
        return max(-1.0, min(1.0, shifted))
    shifted = max(-1e6, min(1e6, shifted))
    return 2 * shifted / (2 + abs(shifted))
