"""How many readings tables need, and what stands in for one that `min_interval` forbids."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime, timedelta
from math import ceil
from typing import NamedTuple

from datahub_freshness_action.freshness.decide.cadence import DAY, Expectation
from datahub_freshness_action.freshness.decide.finding import Finding
from datahub_freshness_action.freshness.decide.learning.lesson import WHILE_WATCHING
from datahub_freshness_action.freshness.decide.record import Record, valid_until
from datahub_freshness_action.freshness.decide.timing import back_off
from datahub_freshness_action.freshness.decide.verdict import Fresh, Unmeasured

_WITHOUT_A_QUERY = {"unreachable", "missing_driver", "no_database", "over_budget"}
_WITHOUT_A_QUERY |= {"partition", "plain_view"}
_DETAIL = (
    "It needs another reading, which its database's `min_interval` does not allow yet. "
    "If this recurs, lower that or lengthen the cadence."
)


class StandIn(NamedTuple):
    finding: Finding
    is_writable: bool
    """False where it only repeats part of the stored record, which is then left as it is."""


def ran_a_query(reason: str | None) -> bool:
    return reason not in _WITHOUT_A_QUERY


def recorded_reading(urn: str, record: Record, now: datetime) -> Finding | None:
    """The last reading as our own record tells it, which is all that a restart leaves."""
    read_at, declared = record.instant("checked_at"), record.text("declared")
    reason = record.text("reason")
    if not (read_at and read_at <= now and (declared or reason in WHILE_WATCHING)):
        return None
    verdict = record.verdict() or Unmeasured(reason or "", record.text("detail") or "", declared)
    return Finding(urn, verdict, read_at) if ran_a_query(reason) else None


def stand_in(
    last: Finding, expectation: Expectation, *, is_whole: bool, allowed_at: datetime, now: datetime
) -> StandIn:
    """The last finding stands as of its own time. It is never aged into a new verdict.

    A fresh one is written to expire when the interval ends, so the delayed reading is taken even
    after a restart.
    """
    delayed = replace(last, read_again_at=allowed_at)
    if not isinstance(verdict := last.verdict, Fresh):
        return StandIn(delayed, is_whole)
    if now >= valid_until(last) or verdict.declared != str(expectation):
        return StandIn(
            waiting(last.urn, expectation, allowed_at, last.checked_at), is_writable=True
        )
    fresh = replace(verdict, late_at=expectation.late_at(verdict.data_time))
    return StandIn(replace(delayed, verdict=fresh), is_writable=True)


def waiting(urn: str, expectation: Expectation, allowed_at: datetime, read_at: datetime) -> Finding:
    """Dated at the last reading, so that a restarted monitor still knows when that was."""
    verdict = Unmeasured("min_interval", _DETAIL, expectation.declared)
    return Finding(urn, verdict, read_at, read_again_at=allowed_at)


def daily_readings(cadences: Collection[timedelta], interval: timedelta) -> tuple[int, int]:
    """What timers ask for in a day: with every table on time, and with every one long stale."""
    on_time = sum(DAY / max(min(cadence, DAY), interval) for cadence in cadences)
    stale = sum(DAY / max(back_off(DAY, longest=cadence / 4), interval) for cadence in cadences)
    return ceil(on_time), ceil(stale)
