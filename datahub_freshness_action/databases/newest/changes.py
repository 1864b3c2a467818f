"""Reads a table by its time of change or of loading, and by its creation where that is unset."""

from dataclasses import replace
from datetime import datetime, timedelta

from datahub_freshness_action.databases.newest.queries import Steps, Target
from datahub_freshness_action.databases.newest.rule_sql import enclosed
from datahub_freshness_action.databases.newest.searches import Search
from datahub_freshness_action.databases.newest.short_loads import ends_a_load
from datahub_freshness_action.databases.readings import Reading, Unreadable


def where_unset(created: Target, clock: Search) -> Target:
    """Narrowed to the rows in which the clock's own column is not set."""
    condition = clock.is_unset_sql
    if rule := created.probe.filter:
        condition += f" AND {enclosed(rule)}"
    return replace(created, probe=replace(created.probe, filter=condition))


def by_change_or_creation(changes: Search, creations: Search, now: datetime) -> Steps:
    """A row that was never changed is as new as its creation. Asked only if few changes are new."""
    changed = changes.target
    period = changed.probe.period
    last_change = yield from changes.steps()
    if not (
        _may_be_overdue(last_change, changed, now) or _is_thin(last_change, changes, period, now)
    ):
        return last_change
    if (yield changes.any_row(changes.is_unset_sql)) is None:
        return last_change
    last_creation = yield from creations.steps()
    if isinstance(last_creation, Unreadable):
        return last_change
    if isinstance(last_change, Unreadable):
        return last_creation
    (newer, its_rows), (older, other_rows) = sorted(
        [(last_change, changes), (last_creation, creations)],
        key=lambda each: _last_load(each[0]),
        reverse=True,
    )
    if (
        not (period and other_rows.tenth and _is_thin(newer, its_rows, period, now))
        or newer.short_load
        or ends_a_load(newer.newest, _last_load(older), period, now)
    ):
        return newer
    # The strays may be in one column, and the loads that show them up in the other.
    short = older.short_load or (
        yield from other_rows.short_loads(period).steps(older.newest, now, stray=newer.newest)
    )
    if not (
        short and (yield from its_rows.short_loads(period).has_only_strays_after(short.last_load))
    ):
        return newer
    tenth = max(short.tenth_newest, its_rows.tenth or short.tenth_newest)
    return replace(newer, short_load=short._replace(tenth_newest=tenth))


def _is_thin(
    answer: Reading | Unreadable, search: Search, period: timedelta | None, now: datetime
) -> bool:
    """Whether its newest rows are too few to be a load by themselves."""
    if not (period and isinstance(answer, Reading)):
        return False
    tenth = search.tenth
    return not (tenth and (now - tenth < period or ends_a_load(answer.newest, tenth, period, now)))


def _may_be_overdue(answer: Reading | Unreadable, target: Target, now: datetime) -> bool:
    if isinstance(answer, Unreadable):
        return answer.reason == "all_null"
    return target.probe.period is None or now - _last_load(answer) >= target.probe.period


def _last_load(reading: Reading) -> datetime:
    return reading.short_load.last_load if reading.short_load else reading.newest
