"""Read tour problems from users' files, and read and write tours."""

from sim.tours.files.loading import load, load_tour, save_tour

__all__ = ["load", "load_tour", "save_tour"]
