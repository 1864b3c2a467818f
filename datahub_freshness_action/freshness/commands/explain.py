"""Measures one dataset, and shows each step from its declarations to its role. Writes nothing."""

import re
from collections.abc import Container, Iterable, Iterator
from datetime import datetime

from click import style

from datahub_freshness_action.catalog.walk import dataset_named
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.common.redaction import scrub
from datahub_freshness_action.common.text import listed, printable, quoted
from datahub_freshness_action.common.times import format_instant, roughly
from datahub_freshness_action.common.urns import entity_type, short_name
from datahub_freshness_action.databases.config import DatabaseConfig
from datahub_freshness_action.databases.readings import CATALOG_CLOCKS, Probe, Reading, Unreadable
from datahub_freshness_action.freshness.commands.suggest.as_yaml import dbt_remarks
from datahub_freshness_action.freshness.commands.targets import as_tables
from datahub_freshness_action.freshness.decide.attribution import Node
from datahub_freshness_action.freshness.decide.cron import Cron
from datahub_freshness_action.freshness.decide.finding import Finding
from datahub_freshness_action.freshness.decide.learning.lesson import Lesson
from datahub_freshness_action.freshness.decide.record import Record
from datahub_freshness_action.freshness.decide.verdict import Fresh, Measured
from datahub_freshness_action.freshness.measure.evaluation import Evaluation
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.plan.planner import PlannedDataset
from datahub_freshness_action.freshness.plan.plans import Declarations, Plan
from datahub_freshness_action.freshness.vocabulary import COLUMN, TIMEZONE

_MOST_LINEAGE_LINES = 200
_DEEPEST_INDENT = 15
# A line break in a quoted name starts no line.
_SQL_LINE = re.compile(r'(?:"[^"]*"|`[^`]*`|\[[^\]]*\]|[^\n])+')
_OTHER_CLOCKS = {
    "changes": "when the database was seen to count new writes, or its own note of them",
    "run": "the end of the last successful run that DataHub holds",
    "operation": "the last load that was reported to DataHub",
    "table_metadata": "the database's own note of the table's last change",
}

_Answer = Reading | Unreadable | None
"""None if no database was asked."""


def explain(pipeline: FreshnessPipeline, name: str, progress: Progress) -> str:
    """A dbt node can have several tables, and each is explained."""
    pipeline.catalog.connection.check_server()
    urns = as_tables(pipeline, {dataset_named(name, pipeline.catalog, command="scan")})
    return "\n\n".join(_rendered(_steps(pipeline, urn, progress)) for urn in sorted(urns))


def _steps(pipeline: FreshnessPipeline, urn: str, progress: Progress) -> dict[str, Iterable[str]]:
    evaluation = Evaluation(pipeline, progress, may_recall=False)
    evaluation.conclude([urn], measure=[urn])
    finding = evaluation.finding(urn)
    if urn not in evaluation.datasets:
        return {"Dataset": [urn], "Finding": _finding(finding)}
    planned, reading = evaluation.datasets[urn], evaluation.readings.get(urn)
    declarations, now = pipeline.planner.declarations(urn, evaluation.cache), pipeline.clock()
    lesson = evaluation.learning.lessons[urn] if pipeline.config.learn else None
    return {
        "Dataset": [urn],
        "Scope": _scope(planned, pipeline.databases.config_for(urn)),
        "Cadence": _cadence(planned, declarations),
        "Learned": _learned(lesson, now, is_view=urn in evaluation.learning.views),
        "Clock": _clock(planned, declarations, reading),
        "dbt": dbt_remarks(urn, declarations.dbt) if declarations.dbt else (),
        "SQL": _SQL_LINE.findall(reading.sql) if reading else (),
        "Reading": _reading(reading, finding, now),
        "Deadline": _deadline(planned, reading, finding, now),
        "Lineage": _lineage(urn, evaluation.nodes, evaluation.learning.views),
        "Catalog": _stored(planned.record, now),
        "Finding": _finding(finding),
    }


def _rendered(steps: dict[str, Iterable[str]]) -> str:
    return "\n".join(
        style(f"{'' if position else title:<10}", bold=True) + printable(scrub(line))
        for title, lines in steps.items()
        for position, line in enumerate(lines)
    )


def _scope(planned: PlannedDataset, database: DatabaseConfig | None) -> Iterator[str]:
    yield "in scope" if planned.in_scope else "out of scope, so it is never written"
    if database:
        yield f"served by the {database.platform} entry of `databases` for {database.prefix}"
    else:
        yield "no entry of `databases` serves it"


def _cadence(planned: PlannedDataset, declarations: Declarations) -> Iterator[str]:
    levels = list(filter(None, declarations.cadences))
    if not levels:
        yield "none: no property, assertion, tag, term, sibling or rule declares one"
    if (expectation := planned.expectation) and expectation.declared:
        yield expectation.declared
    for rank, level in enumerate(levels):
        condition = "outranked" if rank else "declared"
        yield from (f"{condition}: {quoted(each.text)} ({each.source})" for each in level)


def _learned(lesson: Lesson | None, now: datetime, *, is_view: bool) -> Iterator[str]:
    if is_view:
        yield "it is a plain view, so it is not read, and takes its least fresh source's verdict"
    if not (lesson and lesson.is_about_rhythm and lesson.review_at):
        return
    yield f"from {lesson.grounds}" if lesson.pattern else f"no cadence yet: {lesson.detail}"
    if lesson.is_watching and lesson.clock not in CATALOG_CLOCKS:
        yield "the Action and `scan --write` note each load that they see"
    yield f"to be reviewed at {_when(lesson.review_at, now)}, unless it is stale then"


def _clock(planned: PlannedDataset, declarations: Declarations, reading: _Answer) -> Iterator[str]:
    if not isinstance(plan := planned.plan, Plan):
        return
    probe = plan.probe
    if probe.clock != "column":
        why = "as a rule asks" if declarations.defaults.rule.clock else "as was learned"
        yield f"{probe.clock}: {_OTHER_CLOCKS[probe.clock]}, {why}"
    elif probe.query:
        yield "the query that a rule gives"
    else:
        yield _column(probe, reading, declarations)
        narrowing = {
            "format": probe.format,
            "filter": probe.filter,
            "nth_newest": probe.nth_newest if probe.nth_newest > 1 else None,
            "partition_by": ", ".join(probe.partition_by),
        }
        yield from (f"{key}: {value}" for key, value in narrowing.items() if value)
    origins = {
        f"the property {TIMEZONE}": declarations.typed_zone,
        "a rule": declarations.defaults.rule.timezone,
        "its database's entry": declarations.database_zone,
    }
    if origin := next((name for name, zone in origins.items() if zone), None):
        yield f"times without a zone are in {probe.timezone}, from {origin}"


def _column(probe: Probe, reading: _Answer, declarations: Declarations) -> str:
    chosen = f"column {reading.column}" if isinstance(reading, Reading) else "a column"
    if probe.named_by_catalog:
        return f"{chosen}: the property {COLUMN} names {quoted(probe.columns[0])}"
    if len(probe.columns) > 1:
        return f"{chosen}: the first that exists of a rule's {listed(probe.columns, limit=10)}"
    if declarations.defaults.rule.column:
        return f"{chosen}: a rule names {probe.columns[0]}"
    if declarations.dbt and declarations.dbt.column:
        return f"{chosen}: dbt's loaded_at_field names {probe.columns[0]}"
    if probe.columns:
        return f"{chosen}: none is declared, and the history of {probe.columns[0]} fits best"
    if isinstance(reading, Reading):
        return f"{chosen}: none is declared, and this is {reading.chosen_as}"
    return f"{chosen}: none is declared, so one is chosen by its name"


def _reading(reading: _Answer, finding: Finding, now: datetime) -> Iterator[str]:
    if isinstance(reading, Unreadable):
        yield f"none: {reading.reason}"
        if reading.driver_message:
            yield f"the driver said: {reading.driver_message}"
    if not isinstance(reading, Reading):
        return
    if reading.not_before:
        yield f"the count of writes has stood still since {_when(reading.newest, now)}"
        return
    date = f"the date {reading.day}, which counts until " if reading.day else ""
    yield date + _when(reading.newest, now)
    if reading.nearest_future:
        yield f"set aside: values in the future, from {format_instant(reading.nearest_future)}"
    yield from _doubts(reading, now)
    if lagging := finding.lagging_groups:
        yield f"lagging groups: {listed(lagging, limit=20)}"


def _doubts(reading: Reading, now: datetime) -> Iterator[str]:
    if reading.second_pass:
        yield f"the clocks repeated that hour, so it may be {_when(reading.second_pass, now)}"
    if reading.short_load:
        yield f"too few rows for a load since {_when(reading.short_load.last_load, now)}"
    if reading.has_row_policy:
        yield "a row policy applies to the login"
    if reading.replica:
        until = reading.replica.replayed_until
        yield f"the replica has replayed up to {_when(until, now) if until else 'an unknown time'}"


def _deadline(
    planned: PlannedDataset, reading: _Answer, finding: Finding, now: datetime
) -> Iterator[str]:
    verdict, expectation = finding.verdict, planned.expectation
    if not isinstance(verdict, Measured) or expectation is None:
        return
    yield _when(verdict.due_at, now)
    if isinstance(reading, Reading) and reading.short_load:
        yield "the stray rows after the last real load do not count"
    elif not isinstance(expectation.cadence, Cron):
        yield f"the reading plus the cadence{' and the grace' if expectation.grace else ''}"
    elif expectation.lookback:
        yield "the first deadline at which the reading is as old as the lookback"
    else:
        yield "the reading met the first deadline after it; this is the one after that"
    if isinstance(verdict, Fresh) and verdict.late_at:
        yield f"late from {_when(verdict.late_at, now)}"


def _lineage(urn: str, nodes: dict[str, Node], views: Container[str]) -> Iterator[str]:
    """Depth first, each node expanded once."""
    if not nodes[urn].lineage_complete:
        yield "DataHub would not show all of it"
    elif not any(upstream in nodes and upstream != urn for upstream in nodes[urn].upstreams):
        yield "nothing lies upstream"
    shown, waiting = {urn}, [(each, 0) for each in reversed(nodes[urn].upstreams)]
    for _ in range(_MOST_LINEAGE_LINES):
        if not waiting:
            return
        upstream, depth = waiting.pop()
        node = nodes.get(upstream)
        status = "seen above" if upstream in shown else _status(upstream, node)
        if upstream in views and upstream not in shown and node and not node.stale:
            status = "a view, looked through"
        yield f"{'  ' * min(depth, _DEEPEST_INDENT)}<- {short_name(upstream)}: {status}"
        if node and upstream not in shown:
            waiting += [(each, depth + 1) for each in reversed(node.upstreams)]
        shown.add(upstream)
    if hidden := len(nodes.keys() - shown):
        yield f"and {hidden:,} more"


def _status(urn: str, node: Node | None) -> str:
    if node is None:
        return "soft-deleted, so ignored"
    if (verdict := node.verdict) is None:
        return "a job, looked through" if entity_type(urn) == "dataJob" else "looked through"
    if isinstance(verdict, Measured):
        times = map(format_instant, (verdict.data_time, verdict.due_at))
        return "{}, data to {}, due {}".format(verdict.state, *times)
    looked_through = "" if node.holds_data else ", holds no data, looked through"
    news = ", broken" if node.has_failed else ", stale when last measured" if node.stale else ""
    return f"{verdict.state} ({verdict.reason}){news}{looked_through}"


def _stored(record: Record, now: datetime) -> Iterator[str]:
    if not record.text("state"):
        yield "holds no record"
        return
    expiry = "" if record.holder(now) else ", which has expired"
    yield (
        f"holds {record.text('state')}, written at {record.text('checked_at')} "
        f"by the pipeline {record.text('monitor')}{expiry}"
    )


def _finding(finding: Finding) -> Iterator[str]:
    attribution = finding.attribution
    nuances = (attribution.role, finding.reason, "late" if finding.late else None)
    nuance = ", ".join(filter(None, nuances))
    yield f"{finding.state} ({nuance})" if nuance else finding.state
    yield finding.detail
    if attribution.layered_break:
        yield f"layered break: {roughly(attribution.layered_break)}"
    if attribution.causes:
        yield f"causes: {listed(map(short_name, attribution.causes), limit=10)}"


def _when(instant: datetime, now: datetime) -> str:
    distance = roughly(abs(instant - now))
    return f"{format_instant(instant)} ({f'in {distance}' if instant > now else f'{distance} ago'})"
