"""The report for people. What matters most comes last, where a terminal leaves it in view."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator

from click import style

from datahub_freshness_action.common.text import aligned, counted, listed, printable
from datahub_freshness_action.common.times import format_instant, roughly
from datahub_freshness_action.common.urns import short_name
from datahub_freshness_action.freshness.commands.scan import Report
from datahub_freshness_action.freshness.decide.finding import Finding
from datahub_freshness_action.freshness.decide.verdict import Measured

_COLORS = {"FRESH": "green", "STALE": "red", "UNMEASURED": "blue", "UNCOVERED": "magenta"}
_MOST_EXPLANATIONS = 10


def render_text(report: Report) -> str:
    sections = (
        _table(report),
        _to_fix(report),
        _cut_off(report),
        _coverage(report),
        _writes(report),
    )
    conclusion = report.conclusion
    last_words = [style(conclusion.headline, bold=True)]
    if conclusion.shortfalls:
        last_words.append(
            printable(f"There may be more problems: {'; '.join(conclusion.shortfalls)}.")
        )
    return "\n\n".join(filter(None, ("\n".join(lines) for lines in (*sections, last_words))))


def _table(report: Report) -> Iterator[str]:
    if not report.findings:
        return
    rows = [["STATE", "DATASET", "DECLARED", "NEWEST DATA", "AGE", "NOTE"]]
    rows += [
        [
            finding.state,
            short_name(finding.urn),
            finding.declared or "-",
            format_instant(finding.data_time) if finding.data_time else "-",
            "-" if finding.gap is None else roughly(finding.gap),
            _note(finding),
        ]
        for finding in report.findings
    ]
    heading, *lines = aligned(rows)
    yield style(heading, bold=True)
    for finding, line in zip(report.findings, lines, strict=True):
        yield style(finding.state, fg=_COLORS[finding.state]) + line.removeprefix(finding.state)


def _note(finding: Finding) -> str:
    attribution = finding.attribution
    if attribution.layered_break:
        return "echo, layered break"
    notes = [
        (attribution.role or "").replace("_", " "),
        finding.reason or "",
        "late" if finding.late else "",
        "stale upstream" if attribution.causes and not attribution.role else "",
    ]
    return ", ".join(filter(None, notes))


def _to_fix(report: Report) -> Iterator[str]:
    if not report.to_fix:
        return
    echoes = report.count_echoes()
    yield style(f"To fix ({len(report.to_fix):,})", bold=True)
    for finding in report.to_fix:
        lag, count = finding.attribution.layered_break, echoes[finding.urn]
        facts = [f"layered break of {roughly(lag)}" if lag else _note(finding)]
        if finding.due_at:
            facts.append(f"{roughly(finding.checked_at - finding.due_at)} overdue")
        if count:
            facts.append(f"{count:,} {'echo' if count == 1 else 'echoes'}")
        if (affected := report.affected.get(finding.urn, 0)) > count:
            facts.append(f"{affected:,} affected downstream")
        yield printable(f"  {short_name(finding.urn)}: {', '.join(facts)}")
        yield from _paragraph(finding.detail)
        if finding.lagging_groups:
            yield from _paragraph(f"Lagging: {listed(finding.lagging_groups, limit=10)}")


def _cut_off(report: Report) -> Iterator[str]:
    """Causes that the list to fix does not show, as when they were deleted from the lineage."""
    shown, fed = {finding.urn for finding in report.to_fix}, defaultdict(list)
    for finding in report.findings:
        for cause in finding.attribution.causes:
            if cause not in shown and not report.ignore_upstream:
                fed[cause].append(short_name(finding.urn))
    if not fed:
        return
    yield style(f"Former causes ({len(fed):,})", bold=True)
    yield "  Each was stale or broken. If its lineage was cut, it counts until the next load."
    for cause in sorted(fed)[:_MOST_EXPLANATIONS]:
        yield printable(f"  {short_name(cause)} fed {listed(fed[cause], limit=3)}")
    if len(fed) > _MOST_EXPLANATIONS:
        yield "  The others are in `--format json`."


def _coverage(report: Report) -> Iterator[str]:
    discovery, states = report.discovery, Counter(finding.state for finding in report.findings)
    tally = ", ".join(f"{states[state]:,} {state.lower()}" for state in _COLORS if states[state])
    yield style("Coverage", bold=True)
    yield f"  Discovery walked {discovery.walked:,} of {counted(discovery.total, 'dataset')}."
    yield f"  Reported on {len(report.findings):,}{': ' if tally else ''}{tally}."
    alike = defaultdict(list)
    for finding in report.findings:
        if not isinstance(finding.verdict, Measured):
            alike[finding.reason, finding.verdict.detail].append(short_name(finding.urn))
    commonest = sorted(alike.items(), key=lambda group: -len(group[1]))
    for (reason, detail), names in commonest[:_MOST_EXPLANATIONS]:
        yield printable(f"  {reason}: {listed(names, limit=1)}")
        yield from _paragraph(detail)
    if len(commonest) > _MOST_EXPLANATIONS:
        yield "  The other explanations are in `--format json`."


def _writes(report: Report) -> Iterator[str]:
    if not report.writes:
        return
    tally = Counter(report.writes[finding.urn] for finding in report.findings)
    yield style("Writes", bold=True)
    if tally:
        yield f"  {', '.join(f'{count:,} {write}' for write, count in sorted(tally.items()))}."
    if report.unwritten:
        yield f"  Dry run: {counted(len(report.unwritten), 'dataset')} would have been written."
    if report.shed:
        yield f"  Removed our terms from {counted(len(report.shed), 'dataset')} now out of scope."
    for urn, failure in list(report.failures.items())[:_MOST_EXPLANATIONS]:
        yield printable(f"  failed: {short_name(urn)}")
        yield from _paragraph(failure.detail)


def _paragraph(text: str) -> list[str]:
    indent = " " * 6
    return textwrap.wrap(
        printable(text),
        width=100,
        initial_indent=indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
