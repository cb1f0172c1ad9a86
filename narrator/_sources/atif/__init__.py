"""Trajectories in Harbor's Agent Trajectory Interchange Format."""

from narrator._sources.atif.document import is_trajectory
from narrator._sources.atif.reader import read

__all__ = ["is_trajectory", "read"]
