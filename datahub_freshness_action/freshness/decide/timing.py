"""When to look at a dataset again. Going stale sends no event, so this is what notices."""

from dataclasses import replace
from datetime import datetime, timedelta

from datahub_freshness_action.freshness.decide.cadence import Expectation
from datahub_freshness_action.freshness.decide.finding import Finding
from datahub_freshness_action.freshness.decide.record import (
    PAST_DUE,
    STATE_TAGS,
    Record,
    renewal_period,
    valid_until,
)
from datahub_freshness_action.freshness.decide.verdict import Fresh

SHORTEST_BACK_OFF = timedelta(minutes=1)
LONGEST_BACK_OFF = timedelta(hours=1)
# Each keeps a cadence from being read or learned, and ends with no event.
_MAY_PASS = ("hidden_cadence", "denied", "over_budget", "timeout", "unreachable")


def next_check(
    finding: Finding, expectation: Expectation | None, unchanged_since: datetime
) -> datetime:
    now = finding.checked_at
    renewal = now + renewal_period(finding)
    if finding.read_again_at:
        return min(finding.read_again_at, valid_until(finding))
    if expectation and expectation.watch_every:
        renewal = min(renewal, now + expectation.watch_every)
    if isinstance(verdict := finding.verdict, Fresh):
        turns_late = verdict.late_at if verdict.late_at and not finding.late else renewal
        return min(verdict.due_at, turns_late, renewal)
    if expectation is None and finding.reason in _MAY_PASS:
        return now + back_off(now - unchanged_since)
    if expectation is None or finding.reason == "no_database":
        # Only an edit of the catalog, which is an event, or of the config can change this.
        return renewal
    if expectation.doubt and finding.reason == expectation.doubt.reason:
        return renewal
    return min(renewal, now + back_off(now - unchanged_since, longest=expectation.length / 4))


def back_off(waited: timedelta, *, longest: timedelta = LONGEST_BACK_OFF) -> timedelta:
    """Wait as long again as has been waited already, which doubles the wait each time."""
    return max(SHORTEST_BACK_OFF, min(waited, longest, LONGEST_BACK_OFF))


def recall_fresh(
    urn: str, stored: Record, expectation: Expectation, now: datetime
) -> Finding | None:
    """From a record that is known to be our own, if that dataset's timer has not yet come up."""
    verdict, checked_at = stored.verdict(), stored.instant("checked_at")
    if not isinstance(verdict, Fresh) or checked_at is None or checked_at > now:
        return None
    intact = stored.holder(now) and stored.terms.tags == {STATE_TAGS["FRESH"]}
    if not intact or verdict.declared != str(expectation):
        return None
    finding = Finding(
        urn, replace(verdict, late_at=expectation.late_at(verdict.data_time)), checked_at
    )
    expiry = stored.instant("valid_until")
    if expiry and expiry < valid_until(finding):
        # It expires early, which means that `min_interval` has delayed a reading.
        finding = replace(finding, read_again_at=expiry - PAST_DUE)
    return finding if now < next_check(finding, expectation, checked_at) else None
