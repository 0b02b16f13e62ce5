"""What each student is told of a timetable. An *issue* is one publication of it.

- `published` holds what was said in the earlier issue, which a replan starts from.
- `seats` gives each student a room and a seat number.
- `student_changes` compares the two, to list who must be told of what.
"""
