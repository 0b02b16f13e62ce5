"""The search for a timetable with rooms.

Exams that must sit together form a group. The moves of the search without rooms carry groups
between periods, and the exams of a move that looks promising are then seated. No move breaks a hard
rule, so the only violation is a group that has no place yet.
"""
