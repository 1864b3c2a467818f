"""Each dataset and job of a report, in the words that the HTML page shows."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from datahub_freshness_action.catalog.links import link_to
from datahub_freshness_action.common.pages import to_the_minute
from datahub_freshness_action.common.text import listed, printable
from datahub_freshness_action.common.times import roughly
from datahub_freshness_action.common.urns import entity_id, entity_type, short_name
from datahub_freshness_action.freshness.commands.reports.terms import MEANINGS, TONES
from datahub_freshness_action.freshness.commands.scan import Report
from datahub_freshness_action.freshness.decide.attribution import Attribution, attribute
from datahub_freshness_action.freshness.decide.finding import Finding
from datahub_freshness_action.freshness.decide.verdict import Stale, Uncovered

_MOST_CAUSES = 10
_JOB = re.compile(r"urn:li:dataJob:\(urn:li:dataFlow:\(([^,]+),([^,]+),[^,]+\),(.+)\)")


@dataclass
class PageEntry:
    """An entry is referred to by its `id`, which is its position in the list."""

    id: int
    urn: str
    name: str
    link: str
    state: str
    tone: str = "plain"
    note: str = ""
    meaning: str = ""
    """Of the note, unless that is a reason, which the detail explains."""
    reason: str = ""
    detail: str = ""
    declared: str = ""
    newest: str = ""
    due: str = ""
    age: str = ""
    age_seconds: float | None = None
    overdue: str = ""
    echoes: int = 0
    affected: int = 0
    owners: str = ""
    """Known only for those to fix."""
    to_fix: bool = False
    reported: bool = False
    """False for what is only upstream of the datasets that were asked about."""
    causes: list[int] = field(default_factory=list)
    more_causes: int = 0
    upstreams: list[int] = field(default_factory=list)


def entries_of(report: Report, web: str) -> tuple[list[PageEntry], list[PageEntry]]:
    """Every entry with the most urgent first, and the list to fix."""
    reported = {finding.urn: finding for finding in report.findings}
    findings = (_context(report) if report.upstream is None else report.upstream) | reported
    echoes = report.count_echoes()
    to_fix = {finding.urn: finding for finding in report.to_fix}
    ranks = {state.upper(): rank for rank, state in enumerate(TONES)}

    places = {urn: place for place, urn in enumerate(to_fix)}

    def urgency(urn: str) -> tuple[int, int, int, bool, str]:
        finding = findings.get(urn)
        rank = ranks[finding.state] if finding else len(ranks)
        is_late = finding is not None and finding.late
        return places.get(urn, len(places)), -echoes[urn], rank, not is_late, urn

    urns = sorted(findings.keys() | report.lineage.keys(), key=urgency)
    ids = {urn: position for position, urn in enumerate(urns)}

    def entry(urn: str, finding: Finding | None) -> PageEntry:
        made = _judged(finding, ids, web) if finding else _passed_through(urn, ids[urn], web)
        made.echoes, made.to_fix, made.reported = echoes[urn], urn in to_fix, urn in reported
        made.affected = report.affected.get(urn, 0)
        made.owners = printable(listed(map(entity_id, report.owners.get(urn, ()))))
        if node := report.lineage.get(urn):
            made.upstreams = sorted({ids[u] for u in node.upstreams if u in ids and u != urn})
        return made

    # The list to fix can rest on another pipeline's record, where our own finding has no verdict.
    return (
        [entry(urn, findings.get(urn)) for urn in urns],
        [entry(urn, to_fix[urn]) for urn in urns if urn in to_fix],
    )


class Gap(NamedTuple):
    """One reason for having no verdict."""

    reason: str
    datasets: int
    detail: str
    is_example: bool
    """Other datasets have other details."""


def gaps_in(report: Report) -> list[Gap]:
    """The commonest first."""
    details = defaultdict(list)
    for finding in report.findings:
        if finding.reason:
            details[finding.reason].append(finding.verdict.detail)
    gaps = (Gap(why, len(each), each[0], len(set(each)) > 1) for why, each in details.items())
    return sorted(gaps, key=lambda gap: -gap.datasets)


def _context(report: Report) -> dict[str, Finding]:
    attributions = attribute(report.lineage)
    return {
        urn: Finding(urn, node.verdict, report.now, None, attributions.get(urn, Attribution()))
        for urn, node in report.lineage.items()
        if node.verdict
    }


def _judged(finding: Finding, ids: Mapping[str, int], web: str) -> PageEntry:
    verdict, gap, causes = finding.verdict, finding.gap, finding.attribution.causes
    state, lagging = finding.state.capitalize(), listed(finding.lagging_groups, limit=10)
    is_absent = isinstance(verdict, Uncovered) and verdict.reason == "absent"
    note = printable(_note(finding))
    return PageEntry(
        id=ids[finding.urn],
        urn=finding.urn,
        name=_name(finding.urn),
        link="" if is_absent else link_to(web, finding.urn),
        state=state,
        tone="warn" if finding.late else TONES[state],
        note=note,
        meaning=MEANINGS.get(re.split(", | of ", note)[0], ""),
        reason=printable(finding.reason or ""),
        detail=printable(f"{finding.detail} Lagging: {lagging}." if lagging else finding.detail),
        declared=printable(finding.declared or ""),
        newest=to_the_minute(finding.data_time),
        due=to_the_minute(finding.due_at),
        age="" if gap is None else roughly(gap),
        age_seconds=None if gap is None else gap.total_seconds(),
        overdue=roughly(finding.checked_at - verdict.due_at) if isinstance(verdict, Stale) else "",
        causes=sorted(ids[cause] for cause in causes if cause in ids)[:_MOST_CAUSES],
        more_causes=max(len(causes) - _MOST_CAUSES, 0),
    )


def _passed_through(urn: str, position: int, web: str) -> PageEntry:
    state = "Job" if entity_type(urn) == "dataJob" else "Looked through"
    detail = "It holds no data of its own, so lineage is followed through it."
    return PageEntry(position, urn, _name(urn), link_to(web, urn), state, detail=detail)


def _note(finding: Finding) -> str:
    attribution = finding.attribution
    if attribution.layered_break:
        return f"layered break of {roughly(attribution.layered_break)}"
    if attribution.role:
        return ", ".join(filter(None, (attribution.role.replace("_", " "), finding.reason)))
    notes = (finding.reason, finding.late and "late", attribution.causes and "stale upstream")
    return ", ".join(note for note in notes if note)


def _name(urn: str) -> str:
    """A job is named like a dataset: `airflow:flow.task`."""
    if job := _JOB.fullmatch(urn):
        return printable("{}:{}.{}".format(*job.groups()))
    return printable(short_name(urn))
