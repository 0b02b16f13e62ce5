"""What each student is told of a timetable. An *issue* is one publication of it.

- `seats` gives each student a room and a seat number.
- `id_ranges` tells the public which ids sit in which room of a split exam.
- `student_changes` compares those with the earlier issue, to list who must be told of what.
"""
