"""The parts of a study that every problem of `sim.decisions` shares."""
