"""The stored findings, arranged once so that any page of them is cheap to show."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from datahub_freshness_action.freshness.commands.ranking import ranked
from datahub_freshness_action.freshness.commands.reports.as_json import render_json
from datahub_freshness_action.freshness.commands.reports.entries import (
    PageEntry,
    entries_of,
    gaps_in,
)
from datahub_freshness_action.freshness.commands.scan import Report
from datahub_freshness_action.freshness.decide.signature import Lease


class Overview:
    """There is a report for each pipeline, by its name. Every list has the most urgent first."""

    def __init__(self, reports: dict[str, Report], leases: dict[str, Lease], web: str) -> None:
        report = _joined(list(reports.values()))
        self.now, self.discovery, self.conclusion = report.now, report.discovery, report.conclusion
        self.impacts, self.leases = report.impacts, leases
        self.entries, self.to_fix = entries_of(report, web)
        self.by_urn = {entry.urn: entry for entry in self.entries}
        self.rows = [entry for entry in self.entries if entry.reported]
        self.states = Counter(row.state for row in self.rows)
        self.gaps = gaps_in(report)
        self.monitor_of = {f.urn: name for name, each in reports.items() for f in each.findings}
        self.downstreams: dict[int, list[int]] = defaultdict(list)
        self.lists: dict[str, list[PageEntry]] = defaultdict(list)
        """By state, and by reason."""
        for entry in self.entries:
            for upstream in entry.upstreams:
                self.downstreams[upstream].append(entry.id)
            for key in filter(None, (entry.state, entry.reason) if entry.reported else ()):
                self.lists[key].append(entry)
        self.lists["To fix"] = self.to_fix
        self._report = report

    @cached_property
    def json(self) -> str:
        """As `status --format json` prints it."""
        return render_json(self._report)

    def search(self, query: str, only: str = "") -> list[PageEntry]:
        """As in the HTML report. Unless it is given a whole URN, it looks at every entry."""
        query = query.strip()
        among = self.lists.get(only, []) if only else self.entries if query else self.rows
        if query in self.by_urn and not only:
            return [self.by_urn[query]]
        if (query := query.lower()).startswith("urn:"):
            return [entry for entry in among if query in entry.urn.lower()]
        for word in query.split():
            among = [entry for entry in among if word in self._texts[entry.id]]
        return among

    @cached_property
    def _texts(self) -> list[str]:
        return [
            f"{e.name} {e.state} {e.note} {e.declared} {e.detail}".lower() for e in self.entries
        ]


def _joined(reports: Sequence[Report]) -> Report:
    """They read the same records, so they agree wherever their scopes overlap."""
    report, *others = reports
    for other in others:
        findings = {each.urn: each for each in (*report.findings, *other.findings)}
        to_fix = {each.urn: each for each in (*report.to_fix, *other.to_fix)}
        affected = report.affected | other.affected
        report = replace(
            report,
            discovery=other.discovery if report.discovery.complete else report.discovery,
            findings=[findings[urn] for urn in sorted(findings)],
            to_fix=ranked(list(to_fix.values()), affected),
            lineage=report.lineage | other.lineage,
            affected=affected,
            impacts=report.impacts | other.impacts,
            owners=report.owners | other.owners,
            upstream=(report.upstream or {}) | (other.upstream or {}),
        )
    return report
