"""Explanations of why a problem has no valid timetable."""
