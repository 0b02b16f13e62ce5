"""The order in which each crane works the tasks of a TASKS file."""

from collections.abc import Iterator

import numpy as np

from data import InputError, Table, note
from data.mentions import column_setting


def working_order(
    table: Table, cranes: np.ndarray, at_quay: np.ndarray, twin: np.ndarray
) -> np.ndarray:
    """The table's rows, crane by crane: by the column `sequence` if there is one, else as they are.

    Twins may share a place. Moves from yard to yard come last, and need no place.
    """
    in_file = np.argsort(cranes, kind="stable")
    if "sequence" not in table:
        if not table.source.choices.leaves_out("sequence"):
            _refuse_other_orders(table, cranes, in_file)
        note(table.source, "no column sequence, so each crane works its tasks in file order")
        return in_file
    places = table.whole_numbers("sequence", default=np.nan)
    unplaced = np.isnan(places) & at_quay
    if unplaced.any():
        raise table.error(unplaced.argmax(), "sequence is empty")
    order = np.lexsort((places, cranes))
    ties = (np.diff(cranes[order]) == 0) & (np.diff(places[order]) == 0)
    ties &= at_quay[order[1:]] & (twin[order[1:]] != order[:-1])
    if ties.any():
        tie = ties.argmax()
        earlier, later = order[tie : tie + 2]
        raise table.error(
            later,
            f"this crane already has sequence {places[later]:.0f}, in row "
            f"{table.row_numbers[earlier]}; renumber them, "
            f"or pass {column_setting('sequence', '')} for "
            "file order",
        )
    return order


def _refuse_other_orders(table: Table, cranes: np.ndarray, in_file: np.ndarray) -> None:
    """Refuse a table in which some other column seems to hold the planned order.

    Whatever its title, such a column numbers the tasks in even steps, over the whole table or
    within each crane, and in another order than the file's.
    """
    for title, places in _unread_counts(table):
        order = np.lexsort((places, cranes))
        in_queues = np.diff(places[order])[np.diff(cranes[order]) == 0]
        firsts = places[order][np.diff(cranes[order], prepend=-1) != 0]
        numbers_all = _is_even(np.diff(np.sort(places)), places.min())
        numbers_each_queue = _is_even(in_queues, firsts.max())
        if (numbers_all or numbers_each_queue) and (order != in_file).any():
            raise InputError(
                f"{table.source}: column {title!r} numbers the tasks in another order than the "
                f"file's; pass {column_setting('sequence', title)} to follow it, "
                f"or {column_setting('sequence', '')} "
                "for file order"
            )


def _is_even(steps: np.ndarray, first: int) -> bool:
    """Whether numbers with these steps count from the start, as 1, 2, 3 and 10, 20, 30 do."""
    return len(set(steps)) == 1 and steps[0] >= max(first, 1)


def _unread_counts(table: Table) -> Iterator[tuple[str, np.ndarray]]:
    """The titles and values of the user's other columns that hold only whole numbers."""
    for title, cells in table.unread():
        if table.others.get(title) and all(c.isdecimal() and len(c) < 10 for c in cells):
            yield title, np.array(list(map(int, cells)))
