"""Merge the stops at one site, such as several parcels for one address, before the search.

Otherwise the search would spend its moves on reordering them, which changes no length.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from data.formats.tsplib_metrics import Places
from matching.instances import Floats, Integers
from sim.tours.problem import TourProblem

RESOLUTION = 1e-9  # of the map's width: computed coordinates may differ in their last digits
NEIGHBOURS_CHECKED = 200  # of a site, for whether it is a shortcut between them
LEAST_SHORTCUT = 0.01  # as a share of the direct link; less is put down to rounded distances


class Sites(NamedTuple):
    problem: TourProblem  # with one stop for each site
    site_of_stop: Integers

    def stops_in(self, order: Integers) -> Integers:
        """All the stops of a round trip through the sites, with each site's in the file's order."""
        site_of_stop = self.site_of_stop
        if self.problem.is_open:  # the dummy stop that closes a path comes last in both problems
            site_of_stop = np.append(site_of_stop, len(self.problem.names))
        visit_of_site = np.argsort(order)
        return np.argsort(visit_of_site[site_of_stop], kind="stable")


def sites_of(problem: TourProblem) -> Sites:
    kept, site_of_stop = np.unique(_first_stop_at_site(problem), return_inverse=True)
    if len(kept) == len(problem.names):
        return Sites(problem, site_of_stop)
    given: Places | Floats
    if isinstance(problem.given, Places):
        given = replace(problem.given, position=problem.given.position[kept])
    else:
        given = problem.given[np.ix_(kept, kept)]
    site_of = site_of_stop.tolist()
    merged = TourProblem(
        names=[problem.names[stop] for stop in kept],
        given=given,
        point=None if problem.point is None else problem.point[kept],
        fixed=[(site_of[a], site_of[b]) for a, b in problem.fixed],
        start=None if problem.start is None else site_of[problem.start],
        end=None if problem.end is None else site_of[problem.end],
        is_open=problem.is_open,
    )
    return Sites(merged, site_of_stop)


def _first_stop_at_site(problem: TourProblem) -> Integers:
    """For each stop, the first of the stops that it is merged with."""
    first_at_site = np.arange(len(problem.names))
    # The ends of a path and of fixed edges have neighbours of their own, so each stays apart.
    tied = [stop for link in problem.required_links() for stop in link]
    free = np.setdiff1d(first_at_site, tied)
    if isinstance(problem.given, Places):
        position = problem.given.position
        step = RESOLUTION * np.ptp(position, axis=0).max() or 1
        cells = np.round((position[free] - position[0]) / step)
        _, first, site = np.unique(cells, axis=0, return_index=True, return_inverse=True)
        first_at_site[free] = free[first][site.ravel()]
    else:
        for group in _groups_at_one_site(problem.given, free):
            first_at_site[group] = group[0]
    return first_at_site


def _groups_at_one_site(distance: Floats, stops: Integers) -> list[list[int]]:
    """Groups of stops that are no distance apart, and equally far from and to every other.

    A site that is a shortcut between two others is left out, as a tour may gain by coming back.
    """
    groups: dict[int, list[int]] = {}
    for stop in stops.tolist():
        is_zero = distance[stop] == 0
        is_zero[stop] = False
        if is_zero.any():
            groups.setdefault(hash(_row_and_column(distance, stop).tobytes()), []).append(stop)
    repeated = [group for group in groups.values() if len(group) > 1]
    later_copies = [stop for group in repeated for stop in group[1:]]
    sites = np.setdiff1d(np.arange(len(distance)), later_copies)
    return [group for group in repeated if not _is_shortcut(distance, group[0], sites)]


def _row_and_column(distance: Floats, stop: int) -> Floats:
    """The distances from the stop and to it, with 0 in place of whatever the diagonal holds."""
    both = np.stack([distance[stop], distance[:, stop]])
    both[:, stop] = 0
    return both


def _is_shortcut(distance: Floats, site: int, sites: Integers) -> bool:
    """Whether going by way of this site is shorter than the link between two of its neighbours."""
    others = sites[sites != site]
    before = others[np.argsort(distance[others, site])[:NEIGHBOURS_CHECKED]]
    after = others[np.argsort(distance[site, others])[:NEIGHBOURS_CHECKED]]
    by_way_of_site = distance[before, site][:, None] + distance[site, after]
    is_shorter = by_way_of_site < (1 - LEAST_SHORTCUT) * distance[np.ix_(before, after)]
    return bool(is_shorter[before[:, None] != after].any())
