"""Which column's history looks like arrivals, for a table whose names leave that open."""

from collections.abc import Mapping
from datetime import timedelta, tzinfo
from typing import NamedTuple

from datahub_freshness_action.databases.clock_column import names_a_load
from datahub_freshness_action.databases.readings import Arrivals
from datahub_freshness_action.freshness.decide.cadence import DAY
from datahub_freshness_action.freshness.decide.learning.patterns import (
    Declined,
    Pattern,
    find_pattern,
)

_FAR_BEHIND = 35 * DAY


class Choice(NamedTuple):
    column: str
    history: Arrivals
    pattern: Pattern | Declined


def choose_load_column(histories: Mapping[str, Arrivals], zone: tzinfo) -> Choice | None:
    """Of those that keep up, a load's name counts first, then a rhythm, then a lack of strays."""
    past = {name: each for name, each in histories.items() if each.times}
    if not past:
        return None
    newest = max(each.times[-1] for each in past.values())
    choices = [
        Choice(name, each, find_pattern(each.times, zone, is_date=each.is_date))
        for name, each in past.items()
        if newest - each.times[-1] <= _FAR_BEHIND
    ]
    shortest_pause = min(filter(None, map(_pause, choices)), default=None)
    return max(choices, key=lambda each: _rank(each, shortest_pause))


def _pause(choice: Choice) -> timedelta | None:
    """How long a silence its rhythm allows for. None if it is steady, or has none."""
    pattern = choice.pattern
    return pattern.length if isinstance(pattern, Pattern) and not pattern.is_steady else None


def _rank(choice: Choice, shortest_pause: timedelta | None) -> tuple[object, ...]:
    column, history, pattern = choice
    return (
        names_a_load(column),
        isinstance(pattern, Pattern),
        # A device's clock is sometimes wrong. Its strays lie in the future, or look like pauses.
        not history.future_values,
        _pause(choice) in (None, shortest_pause),
        not history.is_date,
        history.times[-1],
    )
