import json

import pytest


@pytest.fixture
def zone_map(tmp_path):
    """Zone 1 is an L of three squares. Zone 2, east of it, is two features: one square and four."""

    def feature(zone, *corners):
        ring = [[-74 + x / 100, 40.7 + y / 100] for x, y in [*corners, corners[0]]]
        shape = {"type": "Polygon", "coordinates": [ring]}
        return {"type": "Feature", "properties": {"location_id": str(zone)}, "geometry": shape}

    features = [
        feature(2, (20, 0), (21, 0), (21, 1), (20, 1)),
        feature(1, (0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)),
        feature(2, (30, 0), (32, 0), (32, 2), (30, 2)),
    ]
    path = tmp_path / "zones.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path
