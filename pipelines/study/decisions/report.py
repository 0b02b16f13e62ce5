"""The report on a decision problem. A policy is measured against the best rule."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from data.percentages import LARGEST_PCT
from pipelines.numbers import cost_format, listed, microseconds, probability
from pipelines.report import (
    Block,
    Chart,
    Palette,
    Section,
    Table,
    glossary,
    palette,
    ranking_chart,
    short_names,
)
from pipelines.results import COLUMNS, SAME_AS, Results
from pipelines.statistics import Interval, interval
from pipelines.study.curves import formulas, policy_curves
from pipelines.study.findings import Findings
from sim.decisions import DecisionProblem
from sim.decisions.problem import Bound


def best_rule_words(problem: DecisionProblem) -> str:
    """What to call the best rule, so that beating a made-up one does not flatter."""
    is_listed = getattr(problem, "lists_rules", True)
    return "the best rule" if is_listed else "the best of some simple rules that heuray made up"


@dataclass(frozen=True)
class DecisionReport:
    problem: DecisionProblem
    findings: Findings
    policies: Sequence[str]  # those that the user named
    formula_files: Mapping[str, str] = field(default_factory=dict)  # beside a learner's network

    @property
    def test(self) -> Results:
        return self.findings.test

    @cached_property
    def bounds(self) -> tuple[Bound, ...]:
        return self.problem.objective.bounds

    @cached_property
    def labels(self) -> dict[str, str]:
        """What the tables and charts call each method. The summary keeps the full names."""
        return short_names(self.test.methods)

    def broken(self, method: str) -> list[Bound]:
        """The bounds that the method's means on the test do not keep."""
        return [b for b in self.bounds if b.shortfall(self.test.mean(method, b.measure)) > 0]

    @cached_property
    def best_rule(self) -> str:
        """The cheapest of those that keep the bounds, if any does."""
        return min(self.problem.rules, key=lambda n: (bool(self.broken(n)), self.test.mean(n)))

    @cached_property
    def recommended(self) -> str | None:
        """The best rule, unless the choice is clearly better. None if both break a bound."""
        choice, rule = self.findings.choice, self.best_rule
        if not self.findings.validation:  # nothing was chosen, so the test ranks them
            choice = min(self.test.ranking(), key=lambda name: bool(self.broken(name)))
        if self.broken(choice):
            return None if self.broken(rule) else rule
        is_clearly_better = self.test.against(choice, rule).gain.low > 0
        return choice if is_clearly_better or self.broken(rule) else rule

    @cached_property
    def measures(self) -> list[str]:
        """Those of the problem's own."""
        return [name for name in self.test.table if name not in (*COLUMNS, SAME_AS)]

    @cached_property
    def is_reward(self) -> bool:
        """Negative costs come from a simulator that gives rewards, which its user maximises."""
        return self.test.mean(self.test.ranking()[0]) < 0

    @property
    def measure(self) -> str:
        return "reward" if self.is_reward else "cost"

    def shown(self, method: str) -> Interval:
        """The method's mean cost or reward."""
        return -self.test.interval(method) if self.is_reward else self.test.interval(method)

    def section(self) -> Section:
        summary = {
            "problem": self.problem.name,
            "instances": len(self.test.values(self.best_rule)),
            "distinct_instances": self.test.distinct,
            "best_rule": self.best_rule,
            "recommended": self.findings.files.get(self.recommended or "", self.recommended),
            "results": [self._result(method) for method in self.test.ranking()],
        }
        colours, trained = palette(self.test.methods), self.findings.trained
        blocks: list[Block] = [partial(self._ranking_chart, colours), self._table()]
        if self.measures:
            blocks.append(self._table_of_measures())
        blocks += [
            f"{label} stands for {name}" for name, label in self.labels.items() if label != name
        ]
        if trained:
            summaries = [each.summary() for each in trained]
            summary = {"choice": self.findings.choice, "trained": summaries, **summary}
            blocks += [self._glossary(), self._curves(colours)]
            blocks += [
                f"{stem} picks the candidate with the lowest {text}"
                for stem, text in formulas(trained).items()
            ]
        return Section(
            self.problem.name,
            self._answer(),
            blocks,
            summary,
            meets_request=self.recommended is not None,
        )

    def _ranking_chart(self, colours: Palette) -> Chart:
        labels = self.labels
        means = {labels[name]: self.shown(name).mean for name in self.test.ranking()}
        colours = {labels[name]: colour for name, colour in colours.items()}
        recommended = labels[self.recommended] if self.recommended else None
        note = "More is better." if self.is_reward else "Less is better."
        spec = cost_format(self.shown(self.best_rule).mean)
        return ranking_chart(f"Mean {self.measure}", means, colours, recommended, spec, note)

    def _glossary(self) -> Table:
        meanings = dict.fromkeys(self.test.ranking(), "your own formula or file")
        meanings |= {file: f"{name}'s best formula" for name, file in self.formula_files.items()}
        rules = {
            name: f"a rule that picks the lowest {text}"
            for name, text in self.problem.rules.items()
        }
        meanings |= self.findings.learner_meanings() | rules
        return glossary({self.labels.get(name, name): text for name, text in meanings.items()})

    def _curves(self, colours: Palette) -> Chart:
        """Learners measure against the first rule, which flatters them if another is better."""
        first, best = next(iter(self.problem.rules)), self.best_rule
        chart = policy_curves(self.findings.trained, self.problem.name, colours, first)
        if best == first:
            return chart
        standing = self.test.against(best, first).words(first, self.is_reward)
        return replace(chart, note=f"{chart.note} The best rule, {best}, is itself {standing}.")

    def _answer(self) -> str:
        test, rule, advised = self.test, self.best_rule, self.recommended
        findings = self.findings
        kind = best_rule_words(self.problem)
        if not self.broken(rule) and any(map(self.broken, self.problem.rules)):
            kind += " within the bounds"
        sentences = [
            self._advice(),
            f"{self._instances()}, {kind} is {rule}, with a mean {self.measure} of "
            f"{self._mean(rule)}.",
            *self._about_bounds(rule),
        ]
        if long_run := getattr(getattr(self.problem, "setup", None), "long_run", None):
            sentences.append(
                f"Each {self.measure} is the mean per decision, over {long_run.decisions:,} "
                "decisions."
            )
        judged = {*findings.learners, *self.policies}
        for name in sorted(judged, key=lambda name: (name != advised, test.mean(name), name)):
            if name in findings.unimproved:
                sentences.append(findings.unimproved[name])
            elif name not in self.problem.rules:
                result = "earns" if self.is_reward else "costs"
                standing = test.against(name, rule).words(rule, self.is_reward)
                label = self.labels[name]
                sentences.append(f"{label} {result} {self._mean(name)}, and is {standing}.")
                sentences += self._about_bounds(name)
        for name, file in self.formula_files.items():
            standing = test.against(file, name).words("the network", self.is_reward)
            sentences.append(
                f"The policy of {name} is a network. Its best formula, {self.labels[file]}, is "
                f"{standing}."
            )
        if advised and findings.validation and test.mean(findings.choice) != test.mean(advised):
            is_broken = self.broken(findings.choice)
            fault = "breaks a bound" if is_broken else f"is not clearly better than {rule}"
            sentences.append(
                f"{self.labels[findings.choice]} led on the validation instances, but is not "
                f"recommended, because on the test it {fault}."
            )
        return " ".join(sentences)

    def _advice(self) -> str:
        if (advised := self.recommended) is None:
            keepers = [name for name in self.test.ranking() if not self.broken(name)]
            bounds = listed([f"a mean {bound}" for bound in self.bounds])
            if keepers:
                names = listed([self.labels[name] for name in keepers])
                return (
                    f"No policy surely keeps {bounds}. The one that was chosen on validation does "
                    f"not keep it on the test. {names} did, but that may have been luck."
                )
            way_out = (
                "train for longer" if self.findings.trained else "train a policy with that bound"
            )
            return f"No policy keeps {bounds}. Loosen the bound, or {way_out}."
        if advised in self.findings.files:
            return f"Use {self.findings.files[advised]}, which {advised} trained."
        return f"Use {advised}."

    def _about_bounds(self, method: str) -> list[str]:
        sentences = []
        for bound in self.bounds:
            mean = self.test.interval(method, bound.measure)
            verb = "breaks" if bound in self.broken(method) else "keeps"
            is_unsure = mean.low < bound.limit < mean.high
            doubt = ", though the bound is inside the mean's 95% interval" if is_unsure else ""
            sentences.append(
                f"Its mean {bound.measure} is {mean:.4g}, which {verb} the bound of "
                f"{bound.limit:g}{doubt}."
            )
        return sentences

    def _instances(self) -> str:
        seeds, distinct = len(self.test.values(self.best_rule)), self.test.distinct
        name = self.problem.name
        if seeds == 1:
            return f"On one test instance of {name}, which says little about others"
        if distinct == seeds:
            return f"On {seeds:,} test instances of {name}"
        if distinct == 1:
            return (
                f"Every seed gives {name} the same instance, so there is no interval, and nothing "
                "is known of other instances. On that one"
            )
        return (
            f"The {seeds:,} test seeds give only {distinct:,} different instances of {name}. The "
            "intervals count each once, and training may have met the same ones. On these"
        )

    def _mean(self, method: str) -> str:
        mean = self.shown(method).mean
        return f"{mean:z{cost_format(mean)}}"

    def _result(self, method: str) -> dict[str, Any]:
        test, against = self.test, self.test.against(method, self.best_rule)

        def figures(interval: Interval) -> dict[str, float | None]:
            no_ends = {"low": None, "high": None} if test.distinct == 1 else {}
            return asdict(interval) | no_ends

        return {
            "method": method,
            "cost": test.mean(method),
            "cost_interval": figures(test.interval(method)),
            "cost_by_seed": test.methods[method].means("cost", "seed")[1].tolist(),
            "saved": figures(against.gain),
            "saved_pct": figures(against.gain_pct),
            "p_value": against.p_value if test.distinct > 1 else None,
            "saved_against_baseline_pct": figures(
                test.against(method, next(iter(self.problem.rules))).gain_pct
            ),
            "measures": {name: self._mean_of(method, name).mean for name in self.measures},
            "instances_with_measure": {name: self._given(method, name) for name in self.measures},
            "keeps_bounds": not self.broken(method),
            "ms_per_instance": 1000 * test.seconds(method),
        }

    def _mean_of(self, method: str, measure: str) -> Interval:
        """Over the instances that have this measure."""
        values, groups = self.test.values(method, measure), self.test.groups(method)
        if not (known := np.isfinite(values)).any():
            return Interval(np.nan, np.nan, np.nan)
        return interval(values[known], None if groups is None else groups[known])

    def _given(self, method: str, measure: str) -> int:
        """The number of instances that have this measure."""
        return int(np.isfinite(self.test.values(method, measure)).sum())

    def _measure_cell(self, method: str, measure: str) -> str:
        mean, given = self._mean_of(method, measure), self._given(method, measure)
        text, count = f"{mean:z{cost_format(mean.mean, digits=4)}}", len(self.test.values(method))
        return text if given == count else f"{text}, on the {given:,} of {count:,} that give it"

    def _table_of_measures(self) -> Table:
        """A row for each measure, since a simulator may give many."""
        methods, rows = self.test.ranking(), []
        for name in self.measures:
            rows.append([name, *(self._measure_cell(method, name) for method in methods)])
        for bound in self.bounds:
            rows.append(
                [str(bound), *("no" if bound in self.broken(m) else "yes" for m in methods)]
            )
        columns = ["measure", *(self.labels[method] for method in methods)]
        return Table("Measures", columns, rows, "Means with 95% intervals.")

    def _table(self) -> Table:
        test, rule = self.test, self.best_rule

        def cells(method: str) -> list[str]:
            against, mean = test.against(method, rule), self.shown(method)
            change = against.gain if self.is_reward else -against.gain
            change_pct = against.gain_pct if self.is_reward else against.change_pct
            comparison = [
                f"{change:+z{cost_format(change.mean, digits=4)}}",
                f"{change_pct:+z.2f}",
                probability(against.p_value),
            ]
            return [
                self.labels[method],
                f"{mean:z{cost_format(mean.mean)}}",
                *(["", "", ""] if method == rule else comparison),
                microseconds(1e6 * test.seconds(method)),
            ]

        return Table(
            "Policies, best first",
            ["method", self.measure, "change", "change (%)", "p", "time per instance"],
            list(map(cells, test.ranking())),
            f"Each change is against {rule}, the best rule, on the same instances. Brackets are "
            "95% intervals, and p is from Wilcoxon's signed-rank test. A percentage is left out if "
            f"it is over {LARGEST_PCT:,.0f}%, or if the rule's {self.measure} is too near zero.",
        )
