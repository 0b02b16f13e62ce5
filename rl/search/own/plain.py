"""A chain whose moves are plain Python. The rules are the compiled loop's, run uncompiled."""

from time import perf_counter

import numpy as np

from rl.search.accept.rule import Accept
from rl.search.chain import EVALUATED, GAIN, IMPROVED, MADE, TRIED
from rl.search.own.searcher import CALL_S, OwnSearcher
from rl.search.select.rule import Select
from rl.search.stop import WORK_PER_S
from sim.search import NO_MOVE, PlainSearch

FIRST_TRIES = 5  # of each move, to time it


class PlainSearcher(OwnSearcher):
    """Every step is timed, with the cost of its solution."""

    problem: PlainSearch

    def _rules(self) -> tuple[Select, Accept]:
        return self._selection.select, self._acceptance.accept

    def _time_moves(self) -> None:
        for move in range(len(self.shares)):
            for _ in range(FIRST_TRIES):
                if self.seconds_by_move[move] < CALL_S:
                    self._steps(lambda *_: move, 1, 0.0, 0.0)  # noqa: B023

    def _advance(self, steps: int, progress: float, progress_per_step: float) -> None:
        if steps:
            self._steps(self._select, steps, progress, progress_per_step)

    def _steps(self, select: Select, steps: int, progress: float, progress_per_step: float) -> None:
        """The counterpart of `chain.advance`. It counts in lists, which Python reads faster."""
        problem, state, chain, accept = self.problem, self.state, self.chain, self._accept
        moves = [problem.functions[move] for move in chain.moves]
        cost_of, rng = problem.source.module.cost, state.rng
        selection_memory, acceptance_memory = chain.selection_memory, chain.acceptance_memory
        current, cost = problem.unpacked(state.solution), self.cost
        best, best_cost = problem.unpacked(chain.best), self.rank.cost
        choice, change = chain.status[["last_choice", "last_change"]].item()
        uses, spent_s = chain.uses.tolist(), [0.0] * len(moves)
        # The acceptance rules take the logarithm of a chance, so it must not be 0.
        chances = rng.uniform(1e-12, 1, (steps, 2)).tolist()
        part, then_s = "{}", perf_counter()
        end_s = then_s + 5 * CALL_S if self.is_timed else np.inf
        try:
            for selection_chance, acceptance_chance in chances:
                part = "the selection rule, after {},"
                choice = select(selection_memory, choice, change, selection_chance)
                counts, change = uses[choice], NO_MOVE
                counts[TRIED] += 1
                part = "{}"
                new = moves[choice](current, rng)
                if new is not None:
                    part = "the cost of a solution from {}"
                    new_cost = problem.as_cost(cost_of(new))
                    change = new_cost - cost
                if change != NO_MOVE:
                    counts[EVALUATED] += 1
                    part = "the acceptance rule, after {},"
                    if accept(acceptance_memory, cost, change, progress, acceptance_chance):
                        current, cost = new, new_cost
                        counts[MADE] += 1
                        if change < 0:
                            counts[IMPROVED] += 1
                            counts[GAIN] -= change
                            if cost < best_cost:
                                best, best_cost = current, cost
                progress = min(progress + progress_per_step, 1.0)
                now_s = perf_counter()
                spent_s[choice] += now_s - then_s
                then_s = now_s
                if now_s > end_s:  # the moves have become slower than they were
                    break
        except (Exception, SystemExit) as error:
            name = list(self.shares)[choice]
            raise problem.failure(part.format(f"move {name!r}"), error) from None
        finally:
            problem.keep(state.solution, current, cost)
            problem.keep(chain.best, best, best_cost)
            chain.status[0] = (0, best_cost, choice, change)
            self._record(np.array(uses), np.array(spent_s))

    def _record(self, uses: np.ndarray, spent_s: np.ndarray) -> None:
        statistics = self.statistics
        self.seconds_by_move += spent_s
        if self.is_timed:
            tries = statistics.total[:, TRIED] + uses[:, TRIED]
            work = WORK_PER_S * self.seconds_by_move
            np.divide(work, tries, out=statistics.efforts[:, TRIED], where=work > 0)
        self.clock.steps += int(uses[:, TRIED].sum())
        self.clock.work += statistics.collect(uses)
