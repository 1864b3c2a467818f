"""The rhythm that a table may take from one of its sources."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from datahub_freshness_action.common.times import format_duration
from datahub_freshness_action.freshness.decide.cadence import DAY
from datahub_freshness_action.freshness.decide.learning.past import Feeder
from datahub_freshness_action.freshness.decide.learning.patterns import Pattern, rounded_up

_LONG_WEEKEND = 4 * DAY


class Borrowed(NamedTuple):
    source: str
    pattern: Pattern
    is_sure: bool
    """False if its rows may as well come from a far slower source."""


def borrow(
    sources: Sequence[Feeder], newest: datetime, *, pause: timedelta, build: timedelta
) -> Borrowed | None:
    """Data waits for the next event, the next load of the source, and the next build."""
    # A date stands for the end of its day, which may lie after its load.
    possible = [
        each for each in sources if not each.newest or each.newest > newest - DAY
    ] or sources
    if not possible:
        return None
    nearest = min(possible, key=lambda s: (abs(s.newest - newest) if s.newest else DAY, s.name))
    fastest = min(possible, key=lambda s: (s.expectation.longest_wait, s.name))
    is_sure = nearest.expectation.longest_wait <= max(
        _LONG_WEEKEND, fastest.expectation.longest_wait
    )
    source = nearest if is_sure else fastest
    waits = (pause, source.expectation.longest_wait, build)
    cadence = rounded_up(max(waits))
    grace = min(rounded_up(sum(waits, timedelta(0)) - cadence * 3 / 4), cadence)
    return Borrowed(source.name, Pattern(format_duration(cadence), grace, ""), is_sure)
