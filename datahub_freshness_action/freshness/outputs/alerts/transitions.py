"""Applies what was observed to the pending alerts and cases in a `CaseStore`."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from datahub_freshness_action.freshness.decide.cases import (
    Broken,
    Condition,
    Echoing,
    Ending,
    PendingAlert,
    apart_from_an_older_break,
    step,
)
from datahub_freshness_action.freshness.decide.finding import Finding
from datahub_freshness_action.freshness.outputs.alerts.case_store import CaseStore, StoredCase
from datahub_freshness_action.freshness.outputs.alerts.conditions import Observation


@dataclass
class Transitions:
    cases: CaseStore
    """Changed, and not yet saved."""
    observations: Mapping[str, Observation]
    touched: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """For each case, the observations that concern it."""
    findings: dict[str, list[Finding]] = field(default_factory=lambda: defaultdict(list))
    """For each open case, those of its members that were just read as broken."""
    grown: set[str] = field(default_factory=set)
    """The cases that have a new member."""
    fires_at: dict[str, datetime] = field(default_factory=dict)
    """For each case with a pending alert, when the wait of that alert ends or ended."""
    read_again_at: dict[str, datetime] = field(default_factory=dict)
    """By the key of a pending alert."""


def move(
    cases: CaseStore,
    observations: Mapping[str, Observation],
    first_read_at: Mapping[str, datetime],
    *,
    now: datetime,
    one_shot: bool,
) -> Transitions:
    _read_all_concerned(cases, observations)
    transitions = Transitions(cases, observations)
    departures: list[tuple[str, str, Ending]] = []
    # Causes join their cases first, so that their echoes can fold into them in the same pass.
    broken = {key for key, each in observations.items() if isinstance(each.condition, Broken)}
    for key in sorted(observations, key=lambda each: each not in broken):
        entry, condition = cases[key], _condition(key, observations[key], cases)
        before = _actual_alert(key, cases, now)
        paged = set(cases[before.case].case.pagers if before else ())
        # A cause that another pipeline has may page nobody.
        condition = Echoing(()) if paged and condition == "folded" else condition
        causes = condition.causes if isinstance(condition, Echoing) and before else ()
        alert, left, read_again_at = step(
            key,
            before,
            condition,
            first_read_at=first_read_at.get(key),
            cause_has_case=any(_stands_in(cases[cause], paged) for cause in causes),
            one_shot=one_shot,
        )
        for case in {key, *(each.case for each in (entry.alert, alert) if each)}:
            transitions.touched[case].append(key)
        if before and left:
            departures.append((key, before.case, left))
        if alert and isinstance(condition, Broken):
            transitions.fires_at[alert.case] = alert.since + condition.wait
            if alert.joined and not alert.apart_since:
                due = (each.due_at for each in observations[key].findings if each.due_at)
                since = min([alert.since, *due])
                cases[alert.case].case = cases[alert.case].case.joined_by(key, since)
                transitions.findings[alert.case] += observations[key].findings
                if alert != entry.alert:
                    transitions.grown.add(alert.case)
        if alert and causes:
            read_again_at = min(
                filter(None, map(transitions.read_again_at.get, causes)), default=None
            )
        if read_again_at:
            transitions.read_again_at[key] = read_again_at
        entry.alert = alert
    # Members leave last, or a case that loses one and gains another would close and open again.
    for member, case, ending in departures:
        cases[case].release(member, ending)
    return transitions


def _condition(key: str, observation: Observation, cases: CaseStore) -> Condition:
    if isinstance(condition := observation.condition, Broken):
        return apart_from_an_older_break(key, condition, cases[condition.case].case)
    return condition


def _stands_in(cause: StoredCase, paged: set[str]) -> bool:
    """A page about stale data must not end before the same pager has one about its cause."""
    return cause.has_joined and paged.issubset(cause.case.pagers)


def _actual_alert(key: str, cases: CaseStore, now: datetime) -> PendingAlert | None:
    """Cases are saved before pending alerts, so after a crash the case says who has joined."""
    alert = cases[key].alert
    if key in cases[key].case.members:
        return PendingAlert(key, alert.since if alert else now, joined=True)
    return alert and replace(alert, joined=key in cases[alert.case].case.members)


def _read_all_concerned(cases: CaseStore, observations: Mapping[str, Observation]) -> None:
    cases.read(observations)
    related: list[str] = []
    for key, observation in observations.items():
        alert, condition = cases[key].alert, observation.condition
        if alert:
            related.append(alert.case)
        if isinstance(condition, Echoing) and (alert or cases[key].case.is_open):
            related += condition.causes
        if isinstance(condition, Broken):
            related.append(condition.case)
    cases.read(related)
