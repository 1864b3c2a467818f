"""How a lesson changes a plan. Whatever is declared outranks it."""

from dataclasses import replace
from datetime import timedelta
from functools import lru_cache

from datahub_freshness_action.common.text import printable, shortened
from datahub_freshness_action.databases.readings import CATALOG_CLOCKS, Probe
from datahub_freshness_action.freshness.decide.cadence import Doubt, Expectation, Interval
from datahub_freshness_action.freshness.decide.declarations import Aliases, Declaration
from datahub_freshness_action.freshness.decide.learning.lesson import Lesson
from datahub_freshness_action.freshness.decide.learning.sightings import LATE_LOADS
from datahub_freshness_action.freshness.decide.verdict import Unmeasured
from datahub_freshness_action.freshness.plan.plans import Declarations, Plan, plan_from, watched

# Less than an hour, so that every load of an hourly table is seen.
WATCH_INTERVAL = timedelta(minutes=45)
_SLOWEST_WATCH = timedelta(hours=6)
_ANY_CADENCE = "1d"
_LONGEST_NAME = 100
_LATE_LOADS = f"grace learned from {LATE_LOADS} loads that were alike late"


def plan_with_cadence(
    declarations: Declarations, aliases: Aliases, cadence: str = _ANY_CADENCE, source: str = ""
) -> Plan | Unmeasured:
    """The plan that a dataset would have, if this were its cadence."""
    return plan_from(declarations._replace(in_catalog=((Declaration(cadence, source),),)), aliases)


def learned_plan(declarations: Declarations, aliases: Aliases, lesson: Lesson) -> Plan | Unmeasured:
    """For a dataset that declares no cadence."""
    timeless = replace(lesson, review_at=None, newest=None, dormant_since=None)
    return _learned_plan(declarations, aliases, timeless)


def improved_plan(plan: Plan, declarations: Declarations, lesson: Lesson) -> Plan:
    """For a dataset that declares a cadence, and has learned a clock or a grace."""
    expectation, probe = plan.expectation, _probe(plan.probe, lesson)
    remarks = []
    if probe != plan.probe:
        column = printable(shortened(lesson.column, _LONGEST_NAME))
        remarks.append(f"clock learned: {f'column {column}' if column else lesson.clock}")
    if may_learn_grace(plan.expectation, declarations) and (
        lesson.grace_for == str(expectation.cadence)
    ):
        expectation = replace(expectation, grace=lesson.grace)
        remarks.append(_LATE_LOADS)
    expectation = replace(expectation, source="; ".join([expectation.source, *remarks]))
    return Plan(watched(expectation, probe, declarations.engine), probe, plan.configured)


def may_learn_grace(expectation: Expectation, declarations: Declarations) -> bool:
    """A word such as `daily` names a rhythm. A length, a cron and a declared grace are exact."""
    is_rhythm = isinstance(expectation.cadence, Interval) and expectation.cadence.is_rhythm
    return is_rhythm and declarations.defaults.rule.grace is None


# Thousands of datasets are loaded in the very same way.
@lru_cache(maxsize=1_000)
def _learned_plan(
    declarations: Declarations, aliases: Aliases, lesson: Lesson
) -> Plan | Unmeasured:
    if lesson.clock is None:
        return Unmeasured(lesson.reason, lesson.detail)
    caveat = ", and never stale by this" if lesson.reason else ""
    source = (
        f"learned from {lesson.grounds}{caveat}{f'; {_LATE_LOADS}' if lesson.grace_for else ''}"
    )
    plan = plan_with_cadence(declarations, aliases, lesson.cadence or _ANY_CADENCE, source)
    if isinstance(plan, Unmeasured):
        return plan
    probe, grace = _probe(plan.probe, lesson), declarations.defaults.rule.grace
    expectation = replace(
        plan.expectation,
        grace=lesson.grace if grace is None else grace,
        doubt=Doubt(lesson.reason, lesson.detail, bool(lesson.cadence)) if lesson.reason else None,
    )
    # A budget is for verdicts, and this one can do without further looks.
    is_spared = declarations.has_budget and not lesson.reason
    if lesson.is_watching and not is_spared and probe.clock not in CATALOG_CLOCKS:
        expectation = replace(expectation, watch_every=_watch(lesson, expectation, declarations))
    return Plan(watched(expectation, probe, declarations.engine), probe, plan.configured)


def _probe(declared: Probe, lesson: Lesson) -> Probe:
    if lesson.column:
        return replace(declared, columns=(lesson.column,))
    return replace(declared, clock=lesson.clock or declared.clock)


def _watch(lesson: Lesson, expectation: Expectation, declarations: Declarations) -> timedelta:
    is_billed = lesson.clock == "column" and declarations.engine and declarations.engine.metered
    if is_billed or lesson.reason == "dormant":
        return _SLOWEST_WATCH
    if lesson.origin != "sightings":
        return WATCH_INTERVAL
    return min(max(expectation.length / 24, WATCH_INTERVAL), _SLOWEST_WATCH)
