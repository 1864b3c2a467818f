"""From everything that is declared about a dataset, to what is measured and against what."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from datahub_freshness_action.common.text import quoted
from datahub_freshness_action.common.times import parse_zone
from datahub_freshness_action.databases.engines.base import Engine
from datahub_freshness_action.databases.readings import Probe
from datahub_freshness_action.freshness.config import Defaults, Rule
from datahub_freshness_action.freshness.decide.cadence import Expectation, default_grace
from datahub_freshness_action.freshness.decide.cron import Calendar, Cron
from datahub_freshness_action.freshness.decide.declarations import (
    Aliases,
    Declaration,
    Declared,
    choose_cadence,
)
from datahub_freshness_action.freshness.decide.timing import back_off
from datahub_freshness_action.freshness.decide.verdict import Unmeasured
from datahub_freshness_action.freshness.plan.manifest import LoadedAt
from datahub_freshness_action.freshness.vocabulary import COLUMN, TIMEZONE

LONGEST_COLUMN = 300
_LOOKS_PER_PERIOD = 12


class Declarations(NamedTuple):
    in_catalog: tuple[tuple[Declaration, ...], ...]
    """Cadences, in levels of equal standing, the most binding first."""
    typed_column: str | None
    typed_zone: str | None
    defaults: Defaults
    database_zone: str | None
    engine: Engine | None = None
    has_budget: bool = False
    dbt: LoadedAt | None = None
    """What the manifest says, unless a rule says how the table is read."""

    @property
    def cadences(self) -> list[Sequence[Declaration]]:
        text, glob = self.defaults.rule.cadence, self.defaults.cadence_glob
        return [*self.in_catalog, [Declaration(text, f"rule {glob}")] if text else []]

    @property
    def configured_zone(self) -> str:
        return self.defaults.rule.timezone or self.database_zone or "UTC"

    @property
    def zone_name(self) -> str:
        return self.typed_zone or self.configured_zone


@dataclass(frozen=True, slots=True)
class Plan:
    expectation: Expectation
    probe: Probe
    configured: Probe
    """The probe as the config file alone would have it."""


# Thousands of datasets declare the very same things.
@lru_cache(maxsize=1_000)
def plan_from(declarations: Declarations, aliases: Aliases) -> Plan | Unmeasured:
    declared = choose_cadence(declarations.cadences, aliases)
    if isinstance(declared, Unmeasured):
        return declared
    rule, column = declarations.defaults.rule, declarations.typed_column
    try:
        zone = parse_zone(declarations.zone_name)
    except ValueError as error:
        return Unmeasured("invalid_timezone", f"In the property {TIMEZONE}, {error}.")
    expectation = _expectation(declared, rule, zone)
    if isinstance(cron := expectation.cadence, Cron) and cron.is_always_skipped(
        expectation.holidays
    ):
        return Unmeasured(
            "invalid_cadence",
            f"Every tick of {quoted(cron.expression)} falls on a holiday, so it sets no "
            "deadline. Change the cadence, or the rule's `holidays`.",
        )
    if column and len(column) > LONGEST_COLUMN:
        return Unmeasured(
            "missing_column",
            f"In the property {COLUMN}, {quoted(column)} is longer than "
            f"{LONGEST_COLUMN} characters. Set it to the name of a column.",
            str(expectation),
        )
    if declarations.dbt and declarations.dbt.column:
        rule = rule.model_copy(update={"column": (declarations.dbt.column,)})
    configured = _probe(rule, None, parse_zone(declarations.configured_zone))
    probe = _probe(rule, column, zone)
    return Plan(watched(expectation, probe, declarations.engine), probe, configured)


def watched(expectation: Expectation, probe: Probe, engine: Engine | None) -> Expectation:
    """A counter gives no time, so a change is dated by the looks before and after it."""
    if expectation.watch_every or not (
        probe.clock == "changes" and engine and engine.counts_writes
    ):
        return expectation
    return replace(expectation, watch_every=back_off(expectation.length / _LOOKS_PER_PERIOD))


def _expectation(declared: Declared, rule: Rule, zone: ZoneInfo) -> Expectation:
    """What the declaration itself says outranks a rule, which only gives defaults."""
    declaration = declared.declaration
    return Expectation(
        declared.cadence,
        declaration.source,
        zone,
        grace=default_grace(declared.cadence) if rule.grace is None else rule.grace,
        warn_after=declaration.warn_after or rule.warn_after,
        schedule_zone=parse_zone(rule.schedule_timezone) if rule.schedule_timezone else None,
        lookback=declaration.lookback or rule.lookback,
        holidays=Calendar(rule.holidays or ()),
    )


def _probe(rule: Rule, typed_column: str | None, zone: ZoneInfo) -> Probe:
    return Probe(
        columns=(typed_column,) if typed_column else rule.column or (),
        named_by_catalog=bool(typed_column),
        timezone=zone.key,
        clock=rule.clock or "column",
        format=rule.format,
        filter=rule.filter,
        query=rule.query,
        nth_newest=rule.nth_newest or 1,
        partition_by=rule.partition_by or (),
    )
