"""Readers of formats that have a name and a fixed meaning.

- `trips`: taxi trip records, and `zones`: the map of New York's taxi zones.
- `roads`: a road network, and `stations`: charging and fuel stations.
- `places`: the checks on latitudes and longitudes that those four share.
- `tsplib` and `tsplib_metrics`: the travelling salesman benchmark.
- `toronto`: the exam timetabling benchmark.
"""
