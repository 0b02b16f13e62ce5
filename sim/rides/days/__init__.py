"""The parts of a day that are drawn at random: its requests, and the start of its fleet."""
