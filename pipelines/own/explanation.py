"""The page of `heuray explain`: what a policy looks at, where it leaves the rule, and a formula."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from cluster import Pool
from data import InputError
from pipelines.numbers import cost_format, listed
from pipelines.own.description import OwnDescription
from pipelines.report import COLOURS, Block, Chart, Section, Table, new_figure, ranking_chart
from pipelines.results import Results
from pipelines.study.decisions.experiment import DecisionExperiment
from pipelines.study.decisions.report import best_rule_words
from pipelines.study.evaluation import evaluate
from pipelines.study.experiment import Split
from pipelines.study.workspace import Workspace
from rl.explanation import MOST_DECISIONS, Decisions
from rl.gp.imitation import imitations
from sim.decisions import Formula, Network
from sim.decisions.expressions import Tokens, show

FEWEST_EPISODES, MOST_EPISODES = 3, 100  # that are watched
VALIDATION_INSTANCES = 50  # on which the formula is chosen
MOST_FORMULAS = 5
SHOWN_FEATURES, BANDS = 12, 5
MATTERS_FROM = 0.02  # of the picks
FAITHFUL_WITHIN = 0.1  # of the policy's gain over the rule, which the formula may lose


@dataclass(frozen=True)
class _Part:
    """Of the page."""

    sentence: str
    blocks: list[Block]
    summary: Mapping[str, Any]


def explanation(description: OwnDescription, name: str, pool: Pool) -> Section:
    problem, seed = description.problem, description.seed
    [experiment] = description.experiments([], Workspace(pool))
    count = min(VALIDATION_INSTANCES, experiment.test_instances)
    experiment = replace(experiment, validation_instances=count)
    policy = experiment.policy(name)
    if not isinstance(policy, Formula | Network):
        raise InputError(f"{name}: explain takes a trained file, a rule or a formula, not an agent")
    assert problem.pace
    episodes = np.clip(2 * MOST_DECISIONS / problem.pace.decisions, FEWEST_EPISODES, MOST_EPISODES)
    episodes = min(int(episodes), experiment.test_instances)
    decisions = Decisions.of(policy, problem, episodes, seed, pool)
    if decisions is None:
        raise InputError(
            f"{name} never has more than one candidate, so there is nothing to explain"
        )

    formulas: dict[str, float] = {}
    if isinstance(policy, Network):
        founders = [problem.rule(rule).tokens for rule in problem.rules]
        found = imitations(decisions.survey, decisions.picks, founders, seed)
        formulas = {show(tokens): share for tokens, share in _spread(found).items()}

    def played(split: Split, *names: str) -> Results:
        own: DecisionExperiment = replace(experiment, policies=list(dict.fromkeys(names)))
        results, _ = evaluate(own, own.methods([]), split, pool)
        return own.complete_results(results, split, Workspace(pool))

    validation = played("validation", *problem.rules, name, *formulas)
    test = played("test", *problem.rules, name, *formulas)
    rule = min(problem.rules, key=test.mean)
    text = policy if name.endswith(Formula.SUFFIX) else problem.rules.get(name, name)
    parts = [
        _importance(decisions, seed),
        _departures(decisions, rule, problem.rule(rule).tokens),
        _imitation(name, rule, formulas, validation, test)
        if formulas
        else _Part(f"It is the formula {text}.", [], {"formula": str(policy)}),
    ]
    kind = best_rule_words(problem)
    standing = test.against(name, rule).words(f"{kind}, {rule}", test.mean(name) < 0)
    opening = f"On {test.distinct:,} test instances of {problem.name}, {name} is {standing}."
    summary = {"policy": name, "best_rule": rule, "cost": test.mean(name)}
    return Section(
        f"What {name} does",
        " ".join([opening, *(part.sentence for part in parts)]),
        [block for part in parts for block in part.blocks],
        summary | {key: value for part in parts for key, value in part.summary.items()},
    )


def _spread(formulas: dict[Tokens, float]) -> dict[Tokens, float]:
    """A few of them, from the shortest to the most faithful."""
    items = list(formulas.items())
    places = np.unique(np.linspace(0, len(items) - 1, MOST_FORMULAS).round().astype(int))
    return dict(items[place] for place in places)


def _importance(decisions: Decisions, seed: int) -> _Part:
    shares_pct = {name: 100 * share for name, share in decisions.importance(seed).items()}
    shown = dict(list(shares_pct.items())[:SHOWN_FEATURES])
    leading = [name for name, pct in shown.items() if pct >= 100 * MATTERS_FROM][:3]
    sentence = f"It depends most on {listed(leading)}." if leading else "No feature sways it much."
    note = (
        "The share of its picks that change when a feature's values are shuffled. Features that "
        "move together can stand in for each other, and then each seems to matter less."
    )
    title, colours = "Which features matter", dict.fromkeys(shown, COLOURS[0])
    chart = partial(ranking_chart, f"{title} (%)", shown, colours, None, ".0f", note)
    table = Table(
        title, ["feature", "picks changed (%)"], [[n, f"{p:.1f}"] for n, p in shown.items()]
    )
    return _Part(sentence, [chart, table], {"picks_changed_pct": shares_pct})


def _departures(decisions: Decisions, rule: str, tokens: Tokens) -> _Part:
    departs, survey = decisions.departures(tokens), decisions.survey
    summary: dict[str, Any] = {"departs_pct": 100 * float(departs.mean())}
    if not departs.any():
        return _Part(f"It picked what {rule} picks in every decision.", [], summary)
    own, rules = survey.table[:, decisions.picks], survey.table[:, survey.picks(tokens)]
    contrasts = {
        name: _contrast(own[index, departs], rules[index, departs])
        for index, name in enumerate(survey.layout.features)
    }
    summary["when_it_departs"] = contrasts
    telling = sorted(contrasts, key=lambda name: -abs(contrasts[name]["lean_pct"]))
    telling = [name for name in telling if contrasts[name]["lean_pct"]][:SHOWN_FEATURES]
    sentence = f"It departs from {rule} in {departs.mean():.0%} of decisions"
    if telling:
        way = "higher" if contrasts[telling[0]]["lean_pct"] > 0 else "lower"
        sentence += f", mostly for a candidate with a {way} {telling[0]}"
    rows = [
        [name, *(f"{contrasts[name][key]:z,.4g}" for key in ("policy", "rule"))]
        + [f"{contrasts[name][key]:.0f}" for key in ("higher_pct", "lower_pct")]
        for name in telling
    ]
    titles = ["feature", "policy's pick", f"{rule}'s pick", "higher (%)", "lower (%)"]
    note = (
        f"Over the decisions in which the policy and {rule} pick different candidates: the median "
        "of each feature for either pick, and how often the policy's pick has the higher or the "
        "lower value."
    )
    situations = {"share of the episode that is over": decisions.progress}
    for name, values in zip(survey.layout.features, rules, strict=True):
        situations[f"{name} of {rule}'s pick"] = values
    chart = partial(_departure_chart, departs, situations, rule)
    return _Part(
        f"{sentence}.", [Table(f"Where it departs from {rule}", titles, rows, note), chart], summary
    )


def _contrast(own: np.ndarray, rules: np.ndarray) -> dict[str, float]:
    higher_pct, lower_pct = 100 * float(np.mean(own > rules)), 100 * float(np.mean(own < rules))
    medians = {"policy": float(np.median(own)), "rule": float(np.median(rules))}
    shares = {"higher_pct": higher_pct, "lower_pct": lower_pct, "lean_pct": higher_pct - lower_pct}
    return medians | shares


def _departure_chart(departs: np.ndarray, situations: Mapping[str, np.ndarray], rule: str) -> Chart:
    """For the three things by which the rate of departures varies most."""
    curves = {}
    for name, values in situations.items():
        edges = np.unique(np.quantile(values, np.arange(1, BANDS) / BANDS, method="lower"))
        bands = [np.searchsorted(edges, values) == band for band in range(len(edges) + 1)]
        points = [(np.median(values[b]), 100 * departs[b].mean()) for b in bands if b.any()]
        curves[name] = np.transpose(points)
    shown = sorted(curves, key=lambda name: -np.ptp(curves[name][1]))[:3]
    figure, [panels] = new_figure(1, len(shown), height=3, sharey=True, squeeze=False)
    for panel, name in zip(panels, shown, strict=True):
        panel.plot(*curves[name], "o-")
        panel.set_xlabel(name, parse_math=False)
    panels[0].set(ylabel="departures (%)", ylim=(0, 105))
    return Chart(
        f"When it departs from {rule}", figure, "Each point is about a fifth of the decisions."
    )


def _imitation(
    name: str, rule: str, formulas: Mapping[str, float], validation: Results, test: Results
) -> _Part:
    """The shortest formula that loses little on validation is named, or else the cheapest."""
    gain = max(0.0, validation.mean(rule) - validation.mean(name))
    limit = validation.mean(name) + FAITHFUL_WITHIN * gain
    faithful = [text for text in formulas if validation.mean(text) <= limit]
    chosen = faithful[0] if faithful else min(formulas, key=validation.mean)
    is_reward, spec = test.mean(name) < 0, cost_format(test.mean(name))
    sign = -1 if is_reward else 1
    lead = "The shortest formula that does about as well" if faithful else "The best formula found"
    sentence = (
        f"{lead} is {chosen}. It makes {formulas[chosen]:.0%} of the same picks, and is "
        f"{test.against(chosen, name).words('the network', is_reward)}."
    )
    rows = [["the network", "100", f"{sign * test.mean(name):{spec}}"]]
    rows += [[t, f"{100 * s:.0f}", f"{sign * test.mean(t):{spec}}"] for t, s in formulas.items()]
    titles = ["the lowest score wins", "same picks (%)", "reward" if is_reward else "cost"]
    note = "Same picks are counted on the decisions that the formulas were fitted to."
    summary = {
        "formula": chosen,
        "formulas": [
            {
                "formula": text,
                "same_picks_pct": 100 * share,
                "cost": test.mean(text),
                "cost_over_network": asdict(-test.against(text, name).gain),
            }
            for text, share in formulas.items()
        ],
    }
    return _Part(sentence, [Table("Formulas that imitate it", titles, rows, note)], summary)
