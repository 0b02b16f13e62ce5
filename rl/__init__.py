"""Whatever learns over `sim`."""
