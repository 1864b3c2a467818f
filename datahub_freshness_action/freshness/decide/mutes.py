"""The times at which no message is sent about a dataset. They change no verdict."""

import glob
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from datahub_freshness_action.common.globs import Selector, is_glob
from datahub_freshness_action.freshness.decide.cron import Calendar, parse_cron
from datahub_freshness_action.freshness.decide.spans import Stretch, merged

LONGEST_MUTE = timedelta(days=366)


@dataclass(frozen=True, slots=True)
class Window:
    """This is stored in the catalog, so later releases must go on reading its fields."""

    match: str
    start: datetime | None
    end: datetime | None
    reason: str = ""
    by: str = ""
    """Who set it. Empty for one in the pipeline file."""
    ended_by: str = ""
    cron: str | None = None
    """With this, it holds only for `length` after each tick."""
    length: timedelta | None = None

    def fits(self, urn: str) -> bool:
        return _selector(self.match).fits(urn)

    def names(self, urn: str) -> bool:
        """It was set for this dataset alone, by whichever of its names."""
        return self.fits(urn) and (self.match == glob.escape(urn) or not is_glob(self.match))

    def stretches(self, period: Stretch) -> Iterator[Stretch]:
        start, end = max(self.start or period[0], period[0]), min(self.end or period[1], period[1])
        if not (self.cron and self.length):
            yield from [(start, end)] if start < end else ()
            return
        cron = parse_cron(self.cron)
        for tick in cron.ticks_from(start - self.length, cron.zone or UTC, Calendar()):
            if tick >= end:
                return
            yield max(tick, start), min(tick + self.length, end)


@lru_cache(maxsize=1_000)
def muted_stretches(windows: tuple[Window, ...], period: Stretch) -> list[Stretch]:
    """A window that has only an end does not say since when it has held, so it is left out."""
    dated = (each for each in windows if each.start or each.cron)
    return list(merged(each for window in dated for each in window.stretches(period)))


def muted_until(windows: Iterable[Window], urn: str, now: datetime) -> datetime | None:
    """Windows that touch count as one. Recurring ones are followed for a day at most."""
    fitting = [each for each in windows if each.fits(urn)]
    ahead = ((each, timedelta(days=1) if each.cron else 100 * LONGEST_MUTE) for each in fitting)
    stretches = (s for each, length in ahead for s in each.stretches((now, now + length)))
    return next((end for start, end in merged(stretches) if start <= now < end), None)


def held_back_until(
    windows: Sequence[Window], case: str, datasets: Collection[str], now: datetime
) -> datetime | None:
    """A shared case is muted with its upstream, or when every dataset that shows it is."""

    def of(urn: str) -> datetime:
        return muted_until(windows, urn, now) or now

    until = max(of(case), min(map(of, datasets)))
    return until if until > now else None


@lru_cache(maxsize=5_000)
def _selector(match: str) -> Selector:
    return Selector([match])
