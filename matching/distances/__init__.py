"""Distances between points that are given as (latitude, longitude) in degrees.

- `geometry` has the great-circle and street-grid distances, and the search for the nearest point.
- `roads` has the shortest paths on a road network.
"""

from matching.distances.geometry import Distance, great_circle_km, grid_km, nearest_km, pairwise_km

__all__ = ["Distance", "great_circle_km", "grid_km", "nearest_km", "pairwise_km"]
