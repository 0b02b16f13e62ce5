"""The compiled local search for a timetable, as a problem that `rl.search` can solve.

There are two searches, and `search_choice` picks the one that a problem needs. The plain search
gives each exam a period:

- `model` has the problem as flat arrays, and `state` a timetable with its running counts.
- `construction` builds a first timetable, and repairs one that is invalid.
- `moves/` has the low-level heuristics, and `vectors` two SIMD helpers for them.
- `search` joins these to the interface of `sim.search`.

The search in `rooms/` builds on the plain one. It adds rooms, links between exams and limits on a
student's exams. After a replan, `room_keeping` improves its rooms with the integer program of
`seating_program`.

All costs here are whole numbers of points.
"""
