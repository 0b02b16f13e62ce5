"""Trip records of any city, among them all of New York's Taxi and Limousine Commission (TLC).

A month has up to 15 million rows, so files are streamed and only 28 bytes a trip are kept.
Every real month has faulty rows: they are dropped and counted, and do not stop the run.
`reader.read_trips` needs pandas, so only those who read a file import it.
"""

from data.formats.trips.records import DROPOFF, PICKUP, Trips

__all__ = ["DROPOFF", "PICKUP", "Trips"]
