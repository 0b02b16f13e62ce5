"""Evolution strategies, which train a network from whole episodes' costs alone, in `training`."""
