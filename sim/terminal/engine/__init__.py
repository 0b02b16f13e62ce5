"""The discrete-event simulator of a terminal."""
