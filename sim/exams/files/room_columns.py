"""Find the columns of a list of rooms that give the seats, and that say a room is closed."""

from data import InputError, Table, TableSource, note, read_table
from data.mentions import column_setting
from data.tables.choices import column_name
from data.tables.numerals import readings
from data.words import counted
from sim.exams.files.calendar_table import HEADER_SYNONYMS, SEAT_WORDS
from sim.exams.files.tables import KIND_SYNONYMS, ROOM_SYNONYMS, YES_OR_NO

_SEAT_QUALIFIERS = (
    "exam",
    "exams",
    "usable",
    "room",
    "seating",
    "total",
    "max",
    "no_of",
    "number_of",
)
_SEAT_TITLES = {
    title: "seats"
    for word in SEAT_WORDS - {"seat"}
    for qualifier in (*_SEAT_QUALIFIERS, "available")
    for title in (word, f"{qualifier}_{word}", f"{word}_{qualifier}")
}
_YES_OR_NO_TITLES = {
    "available": ("available", "is_available", "availability", "available_for_exams"),
    "closed": ("closed", "is_closed", "unavailable", "not_available"),
}
_KIND_TITLES = ("kind", "kinds", "room_kind", *KIND_SYNONYMS, "type", "features")
_CLOSING_WORDS = {"available", "availability", "unavailable", "closed"}
_TIME_WORDS = ("day", "days", "date", "dates", "time", "times", "periods", "hours", "when")


def read_room_table(source: TableSource, has_closing_times: bool) -> Table:
    """Read the table, but refuse to ignore a column of other seats, or of closing times."""
    synonyms = HEADER_SYNONYMS | ROOM_SYNONYMS | {"building_name": "building"}
    captions = {**_YES_OR_NO_TITLES, "kind": _KIND_TITLES}
    table = read_table(source, ["room", "seats"], ["building"], synonyms, captions, _SEAT_TITLES)
    unread = [(title, cells) for title, cells in table.unread() if any(cells)]
    for title, cells in unread:
        _refuse_other_seats(table, title, cells)
    for ours in _YES_OR_NO_TITLES:
        if ours in table and not all(map(_is_yes_or_no, filter(None, table.columns[ours]))):
            unread.append((table.titles[ours], table.columns.pop(ours)))
            note(source, f"left out {table.titles[ours]!r}, which does not hold just yes and no")
    if not (has_closing_times or source.choices.names_column("available")):
        for title, _ in unread:
            _refuse_closing_times(source, title)
    return table


def closed_rooms(table: Table) -> list[int]:
    """The rows of the rooms that cannot be had at any time."""
    closed: set[int] = set()
    # An empty cell among filled ones may mean either answer, so `look_up` refuses it.
    if any(table.columns.get("available", ())):
        answers = table.look_up("available", YES_OR_NO, any_case=True)
        closed.update(row for row, is_available in enumerate(answers) if not is_available)
    for row, cell in enumerate(table.columns.get("closed", ())):
        if cell and YES_OR_NO[cell.casefold()]:
            closed.add(row)
    if len(closed) == len(table):
        raise InputError(f"{table.source}: no room is available")
    if closed:
        note(
            table.source,
            f"closed {counted(len(closed), 'room')} in every period, as the table says",
        )
    return sorted(closed)


def _is_yes_or_no(cell: str) -> bool:
    """An x is neither, since it may mark a room or strike it out."""
    return cell.casefold() in YES_OR_NO and cell.casefold() != "x"


def _refuse_other_seats(table: Table, title: str, cells: list[str]) -> None:
    """A room holds fewer for an exam than for a lecture, and an export may give both."""
    if table.source.choices.names_column("seats") or cells == table.columns["seats"]:
        return
    words = set(column_name(title).split("_"))
    is_for_exams = words & SEAT_WORDS and any(word.startswith("exam") for word in words)
    if (is_for_exams or column_name(title) in _SEAT_TITLES) and any(map(readings, cells)):
        either = " or ".join(
            column_setting("seats", each) for each in (title, table.titles["seats"])
        )
        raise InputError(f"{table.source}: column {title!r} may be the seats too; pass {either}")


def _refuse_closing_times(source: TableSource, title: str) -> None:
    """`Closed on` and `Days available` are about the room, but `Projector available` is not."""
    *before, last = column_name(title).split("_")
    if not _CLOSING_WORDS.intersection([*before, last]):
        return
    if last == "available" and before and not before[-1].endswith((*_TIME_WORDS, "not", "room")):
        return
    raise InputError(
        f"{source}: column {title!r} is not read; give those times as `unavailable`, a table of "
        f"room, date, start and end, or leave them out with {column_setting('available', '')}"
    )
