"""Ray itself: connecting, and a pool of actors. Ray is imported only on connecting."""

from cluster.connection import RaySettings, connect, connect_if_asked
from cluster.pool import Pool

__all__ = ["Pool", "RaySettings", "connect", "connect_if_asked"]
