"""What is really so of each relation, whatever a monitor could find out about it."""

from typing import NamedTuple


class Truth(NamedTuple):
    right: str | None
    """The right verdict. None for what is not loaded regularly."""
    tolerated: str | None = None
    """A verdict that is not the right one, and not a lie either."""

    @property
    def is_loaded_regularly(self):
        return self.right is not None

    def is_contradicted_by(self, state):
        return state in ("FRESH", "STALE") and state not in (self.right, self.tolerated)


FRESH = Truth("FRESH")
STALE = Truth("STALE")
STATIC = Truth(None)
# A seed that dbt writes again each night, or a partition of a table that is being loaded.
NEVER_LATE = Truth(None, tolerated="FRESH")
# Its job runs on time, and finds nothing new.
STARVED = Truth("STALE", tolerated="FRESH")
