"""What each student is told of a timetable. An *issue* is one publication of it.

- `seats` gives each student a room and a seat number.
- `student_changes` compares those with the earlier issue, to list who must be told of what.
"""
