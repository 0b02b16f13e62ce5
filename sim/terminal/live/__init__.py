"""Follow a real shift from the events that a terminal's control system reports.

The shift is kept in the simulator's own `State`, so every policy decides as it does in a
simulation. Reports may come late, twice or never, and the handlers reconcile them with that state.

    `events`        the events and their fields
    `shift`         `LiveShift`, the state together with names and the reports so far
    `updates`       takes one event, by way of the handlers below

    `timekeeping`   decides when an event happened, and guards against wrong clocks
    `trucks`        handles trucks that ask for work, join, leave and break down
    `services`      handles the starts and ends of services
    `tasks`         handles tasks that are added, cancelled, resequenced and reassigned
    `redirects`     handles loaded trucks that are sent to another block
    `stops`         handles cranes that stop and resume
    `queues`        edits the work queues for those handlers
    `archive`       drops finished work, so that a shift can go on for ever
    `news`          keeps the recent events that the board lists

    `status`        the overview for a control room
    `forecast`      plays the rest of the shift, for the expected finishing times
    `journal`       the file in which a shift survives a restart
    `snapshot`      the first part of that file
"""
