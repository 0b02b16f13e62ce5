"""Stops at one site, such as several parcels for one address, are searched as a single stop.

Otherwise the search spends its moves on reordering them, which changes no length.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from data.formats.tsplib_metrics import Places
from matching.instances import Floats, Integers
from sim.tours.problem import TourProblem

RESOLUTION = 1e-9  # of the map's width: computed coordinates may differ in their last digits
NEIGHBOURS_CHECKED = 200
LEAST_SHORTCUT = 0.01  # as a share of the direct link; less is put down to rounded distances


class Sites(NamedTuple):
    problem: TourProblem  # with one stop for each site
    site_of_stop: Integers

    def stops_in(self, order: Integers) -> Integers:
        """All the stops of a round trip through the sites, with each site's in the file's order."""
        site_of_stop = self.site_of_stop
        if self.problem.is_open:  # the free stop that closes a path comes last in both problems
            site_of_stop = np.append(site_of_stop, len(self.problem.names))
        return np.argsort(np.argsort(order)[site_of_stop], kind="stable")


def sites_of(problem: TourProblem) -> Sites:
    given, stops = problem.given, np.arange(len(problem.names))
    # The ends of a path and of fixed edges have their own neighbours, so each stays apart.
    held = [stop for link in problem.held_links() for stop in link]
    free = np.setdiff1d(stops, held)
    first_at_site = stops.copy()
    if isinstance(given, Places):
        step = RESOLUTION * np.ptp(given.position, axis=0).max() or 1
        cells = np.round((given.position[free] - given.position[0]) / step)
        _, first, site = np.unique(cells, axis=0, return_index=True, return_inverse=True)
        first_at_site[free] = free[first][site.ravel()]
    else:
        for group in _groups_at_one_site(given, free):
            first_at_site[group] = group[0]
    kept, site_of_stop = np.unique(first_at_site, return_inverse=True)
    if len(kept) == len(stops):
        return Sites(problem, stops)
    site_of = site_of_stop.tolist()
    merged = TourProblem(
        names=[problem.names[stop] for stop in kept],
        given=(
            replace(given, position=given.position[kept])
            if isinstance(given, Places)
            else given[np.ix_(kept, kept)]
        ),
        point=None if problem.point is None else problem.point[kept],
        fixed=[(site_of[a], site_of[b]) for a, b in problem.fixed],
        start=None if problem.start is None else site_of[problem.start],
        end=None if problem.end is None else site_of[problem.end],
        is_open=problem.is_open,
    )
    return Sites(merged, site_of_stop)


def _groups_at_one_site(distance: Floats, stops: Integers) -> list[list[int]]:
    """Stops that are no distance apart, and equally far from and to every other.

    A site that is a shortcut between two others is left out, as a tour may gain by coming back.
    """
    groups: dict[int, list[int]] = {}
    for stop in stops.tolist():
        if np.count_nonzero(distance[stop] == 0) > (distance[stop, stop] == 0):
            groups.setdefault(hash(_links(distance, stop).tobytes()), []).append(stop)
    repeated = [group for group in groups.values() if len(group) > 1]
    later_copies = [stop for group in repeated for stop in group[1:]]
    sites = np.setdiff1d(np.arange(len(distance)), later_copies)
    return [group for group in repeated if not _is_shortcut(distance, group[0], sites)]


def _links(distance: Floats, stop: int) -> Floats:
    """From the stop and to it, with 0 in place of whatever the diagonal holds."""
    links = np.stack([distance[stop], distance[:, stop]])
    links[:, stop] = 0
    return links


def _is_shortcut(distance: Floats, site: int, sites: Integers) -> bool:
    others = sites[sites != site]
    before = others[np.argsort(distance[others, site])[:NEIGHBOURS_CHECKED]]
    after = others[np.argsort(distance[site, others])[:NEIGHBOURS_CHECKED]]
    by_way_of_site = distance[before, site][:, None] + distance[site, after]
    is_shorter = by_way_of_site < (1 - LEAST_SHORTCUT) * distance[np.ix_(before, after)]
    return bool(is_shorter[before[:, None] != after].any())
