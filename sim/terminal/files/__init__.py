"""Read a user's terminal from tables, and write schedules and generated terminals.

`reading`      `read_problem`, and the layout's table of nodes
`settings`     the files and values that a user gives, with their ranges
`tasks`        the table of tasks, with its vessels, twins and bays
`sequence`     the order in which each crane works its tasks
`conditions`   pauses, outside trucks, deadlines and the swap window
`own_times`    a table of travel times, and a log of past services
`moments`      columns of seconds, times of day or timestamps
`clock`        the time of day at which the shift starts
`writing`      schedules, and generated terminals
"""
