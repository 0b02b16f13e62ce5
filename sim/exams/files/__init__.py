"""Read an exams office's tables, and the files of the Toronto and ITC2007 benchmarks.

Start at `loading`, which has `load` and `check_file`. `rules` declares their settings.

| module | reads |
| --- | --- |
| `enrolments` | who sits which exam |
| `calendar_table` | the periods |
| `room_tables`, `room_columns`, `closures` | the rooms, and when they are closed |
| `office_tables`, `extra_time` | details of exams, links between them, and students' arrangements |
| `pins`, `room_pins` | the times and rooms that exams must have, and the times that they may not |
| `spans`, `date_ranges` | the times in a table of pins, forbidden times or closures |
| `placements` | whole timetables |
| `replanning`, `published_tables` | an earlier timetable, and the files published with it |
| `itc` | the competition's instances and solutions |

`office` joins an office's tables into one problem, and gives its wishes their weights. `splitting`
works out how far each exam may be split. `tables` has what the readers share, and `unread_times`
guards against ignoring a column that matters.

Many functions take `numbered`. It is true for the Toronto benchmark, whose exams are known by
number, so that 7 and 0007 are the same exam.
"""
