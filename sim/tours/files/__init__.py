"""Read tour problems from users' files, and read and write tours.

`loading` tells which kind a problem's file is, and hands it to that kind's reader: `stops` for a
table of points, `link_list` for a table of links, or `distance_matrix`. The TSPLIB format is in
`data.formats.tsplib`. `tour_files` reads and writes the tours themselves.
"""

from sim.tours.files.loading import load
from sim.tours.files.tour_files import load_tour, save_tour

__all__ = ["load", "load_tour", "save_tour"]
