"""The compiled search for a timetable."""
