"""`auto`, which shares one budget of time between two learners, in `training`."""
