from datetime import date, time
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from data import InputError, Table
from data.tables.days import clocks, days, minutes

SPELLINGS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m/%d/%y", "%d %b %Y", "%A, %B %d %Y"]


def column(*cells):
    return Table(Path("t.csv"), list(range(len(cells))), {"c": list(cells)})


@given(
    st.lists(st.dates(date(2020, 1, 1), date(2050, 1, 1)), min_size=1, max_size=3),
    st.sampled_from(SPELLINGS),
)
def test_a_date_is_read_as_it_was_meant_or_called_ambiguous(meant, spelling):
    try:
        assert days(column(*(day.strftime(spelling) for day in meant)), "c") == meant
    except InputError as error:
        assert "may be" in str(error) and all(day.day <= 12 for day in meant)


@given(st.times(), st.sampled_from(["%H:%M", "%H%M", "%I:%M %p", "%H.%M", "%Hh%M", "%H:%M:00"]))
def test_a_time_of_day_is_read_as_it_was_meant(meant, spelling):
    try:
        assert clocks(column(meant.strftime(spelling)), "c") == [time(meant.hour, meant.minute)]
    except InputError as error:
        assert "am or pm" in str(error) and meant.hour < 6 and "%p" not in spelling


@given(
    st.sampled_from([days, clocks, minutes]),
    st.text("0123456789/.-:, hapmTZJun²", min_size=1) | st.text(min_size=1),
)
def test_any_text_is_read_or_refused_with_its_row(read, text):
    try:
        assert len(read(column(text), "c")) == 1
    except InputError as error:
        assert "t.csv, row 0" in str(error)
