"""`heuray compare`: tests the methods of finished runs, or of users' tables, against each other.

- `commands` is the command, and `runs` is `compare_runs`, which it calls.
- `stored` writes and reads the tables of results.
- `contrasts` tests the methods of one data set against each other, and gives the verdict.
- `display` shows those tests as a table and as charts, and `latex` writes a table for a paper.
"""
