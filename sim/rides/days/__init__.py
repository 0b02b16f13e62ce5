"""The parts of a day that are drawn at random.

| module | holds |
| --- | --- |
| `demand` | the splits of the trips, each day's requests, and its forecast |
| `starts` | where, when and how well charged the vehicles come on duty |
"""
