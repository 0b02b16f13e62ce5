"""The search for a timetable with rooms, links between exams, and limits on a student's exams.

Exams that must sit together form a group, and any other exam is a group by itself. The plain
search's moves carry groups between periods. If such a move looks promising, its exams are then
given rooms. No move breaks a hard rule, so the only violation is a group with no period yet.

Rooms are given to the problem's cohorts, and in this package each cohort counts as an *exam*. So
the students who need a separate room are an exam of their own, in the same group as the others.
An exam may be split over rooms. A *part* is one room of one exam, with its students there.

- `groups` and `model` turn a problem into arrays, and `decoding` turns a solution back.
- `state` holds a timetable under search.
- `occupancy` counts an exam into and out of its rooms, and says how many seats it could have.
- `seating` chooses rooms for one exam, and `reseating` for all the exams of a move.
- `limits` counts each student's exams in each window of days.
- `construction` builds a valid timetable, with the help of `blocking` and `placing`.
- `moves` has the moves, and `search` joins all this to the interface of `sim.search`.
"""
