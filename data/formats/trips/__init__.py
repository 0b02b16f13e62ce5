"""Trip records of any city, including those of New York's Taxi and Limousine Commission (TLC).

A month has up to 15 million rows, so files are streamed and only 28 bytes a trip are kept. Every
real month has faulty rows. They are dropped and counted, and do not stop the run.

`reader.read_trips` reads the file in `batches`, finds its columns by `layout`, and drops rows by
`cleaning` and `strays`. The result is in `records`. Only the reader needs pandas, so this module
does not import it.
"""

from data.formats.trips.records import DROPOFF, PICKUP, Trips

__all__ = ["DROPOFF", "PICKUP", "Trips"]
