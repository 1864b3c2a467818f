"""What a running monitor remembers of each dataset. Losing it costs readings, never truth."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from datahub_freshness_action.common.terms import Terms
from datahub_freshness_action.freshness.decide.last_known import LastKnown
from datahub_freshness_action.freshness.decide.record import Record
from datahub_freshness_action.freshness.decide.stored import Stored
from datahub_freshness_action.freshness.measure.limits import Intervals
from datahub_freshness_action.freshness.reconcile.blame import Blame

# Another pipeline may have the database, and hears of a new dataset at the same moment.
NO_DATABASE_WAIT = timedelta(minutes=1)


class _Seen(NamedTuple):
    """Hashes, since a hundred thousand whole records would fill the heap."""

    tags: int
    properties: int
    outward: int
    since: datetime
    first_cause: str | None
    is_fresh: bool
    has_failed: bool = False


class SeenRecords:
    def __init__(
        self, no_database_wait: timedelta = NO_DATABASE_WAIT, intervals: Intervals | None = None
    ) -> None:
        self.intervals = intervals
        self.blame = Blame()
        self._no_database_wait = no_database_wait
        self._seen: dict[str, _Seen] = {}
        self._claimable_at: dict[str, datetime] = {}

    def __contains__(self, urn: str) -> bool:
        return urn in self._seen

    def __iter__(self) -> Iterator[str]:
        return iter(self._seen)

    def note(self, urn: str, stored: Record, concluded: Record, since: datetime) -> datetime:
        """Remember a verified record, and return since when its outward part has stood."""
        outward = hash(concluded.outward())
        if (seen := self._seen.get(urn)) and seen.outward == outward:
            since = min(seen.since, since)
        cause = sys.intern(str(concluded.causes[0])) if concluded.causes else None
        is_fresh = concluded.text("state") == "FRESH"
        self._seen[urn] = _Seen(*_hashes(stored.terms), outward, since, cause, is_fresh)
        self.blame.note(urn, concluded.causes)
        if stored:
            self._claimable_at.pop(urn, None)
        return since

    def note_failed(self, urn: str, concluded: Record, now: datetime) -> None:
        """Its descendants have been seen to, so the retries of its write are no news to them."""
        self.note(urn, concluded, concluded, now)
        self._seen[urn] = self._seen[urn]._replace(has_failed=True)

    def has_seen(self, urn: str, aspect_name: str, terms: Terms) -> bool:
        """Whether an event only shows what was last verified, as our own writes do."""
        if (seen := self._seen.get(urn)) is None:
            return False
        if seen.has_failed:
            return True  # A write that is half stored must not bring its own retry forward.
        tags, properties = _hashes(terms)
        return seen.tags == tags if aspect_name == "globalTags" else seen.properties == properties

    def knows(self, urn: str, concluded: Record) -> bool:
        seen = self._seen.get(urn)
        return seen is not None and seen.outward == hash(concluded.outward())

    def is_news(self, urn: str, stored: Record, concluded: Record) -> bool:
        """Whether descendants may still rest on an earlier finding.

        Memory outranks the catalog, which a wipe or a scan of this dataset alone may have changed.
        """
        if urn in self._seen:
            return not self.knows(urn, concluded)
        return stored.text("state") is not None and stored.outward() != concluded.outward()

    def first_cause(self, urn: str) -> str | None:
        """Its descendants list this too, which is how to find them once its edges are gone."""
        seen = self._seen.get(urn)
        return seen.first_cause if seen else None

    def recollect(self, stored: Stored) -> LastKnown:
        """A fresh table has only its record to show that it was measured, and that may be wiped."""
        known, seen = stored.last_known, self._seen.get(stored.urn)
        return (
            replace(known, state="FRESH") if seen and seen.is_fresh and not known.state else known
        )

    def claimable_at(self, urn: str, now: datetime) -> datetime:
        """When `no_database` may be written on a dataset that has no record."""
        latest = now + self._no_database_wait
        self._claimable_at[urn] = min(self._claimable_at.get(urn, latest), latest)
        return self._claimable_at[urn]

    def forget(self, urn: str) -> None:
        self._seen.pop(urn, None)
        self._claimable_at.pop(urn, None)

    def keep_only(self, is_kept: Callable[[str], bool]) -> None:
        for urn in [urn for urn in {*self._seen, *self._claimable_at} if not is_kept(urn)]:
            self.forget(urn)


def _hashes(terms: Terms) -> tuple[int, int]:
    return hash(terms.tags), hash(frozenset(terms.properties.items()))
