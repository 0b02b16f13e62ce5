"""The policies that run inside the simulator."""
