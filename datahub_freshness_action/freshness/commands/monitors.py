"""What the console reads and changes of the freshness pipelines. It reaches no warehouse."""

import glob
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.freshness.commands.on_call import acknowledge_all, refuse_dry_run
from datahub_freshness_action.freshness.commands.overview import Overview
from datahub_freshness_action.freshness.commands.scan import owners_of
from datahub_freshness_action.freshness.commands.slo import SloReport, slo
from datahub_freshness_action.freshness.commands.status import status
from datahub_freshness_action.freshness.commands.without_secrets import pipeline_without_secrets
from datahub_freshness_action.freshness.decide.mutes import Window, muted_stretches, muted_until
from datahub_freshness_action.freshness.decide.spans import Span, Stretch, Uptime, uptime
from datahub_freshness_action.freshness.measure.lease import read_leases
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.outputs.alerts.acknowledging import (
    Acknowledgement,
    acknowledgements,
    open_cases,
)
from datahub_freshness_action.freshness.outputs.alerts.mutes import MuteStore


class OnCall(NamedTuple):
    """What people have done about one dataset."""

    has_alert: bool
    acknowledged: Acknowledgement | None
    mutes: list[Window]
    """Those that hold now."""
    muted_until: datetime | None
    can_unmute: bool
    """A present or coming mute was set for this dataset alone."""


class Timeline(NamedTuple):
    period: Stretch
    spans: list[Span]
    """Cut to the period, oldest first. The time between them is unknown."""
    uptime: Uptime


class Monitors:
    """A method's `monitor` is the name of the pipeline that has the dataset in scope."""

    def __init__(self, paths: Sequence[Path], resources: ExitStack) -> None:
        def opened() -> dict[str, FreshnessPipeline]:
            pipelines = (resources.enter_context(pipeline_without_secrets(each)) for each in paths)
            return {each.name: each for each in pipelines}

        # A planner serves one thread, and `objectives` runs beside `overview`.
        self._pipelines, self._for_objectives = opened(), opened()
        if len(self._pipelines) < len(paths):
            raise ExplainedError("Two of the freshness files have one `name`. Give each file once.")
        self._first = next(iter(self._pipelines.values()))
        self.datahubs = [each.datahub for each in self._pipelines.values()]
        self.web_address = self._first.web_address

    def overview(self) -> Overview:
        """Its work grows with the catalog."""
        reports = {
            name: status(pipeline, [], Progress(), keep_lineage=True)
            for name, pipeline in self._pipelines.items()
        }
        return Overview(reports, read_leases(self._first.catalog, reports), self.web_address)

    def objectives(self, since: timedelta) -> dict[str, SloReport]:
        """By pipeline, with its teams and without its datasets. Its work grows with the catalog."""
        return {
            name: replace(slo(pipeline, [], Progress(), since=since, by="team"), datasets=[])
            for name, pipeline in self._for_objectives.items()
        }

    def owners(self, urn: str) -> list[str]:
        return owners_of(self._first, [urn])[urn]

    def timeline(self, monitor: str, urn: str, length: timedelta) -> Timeline:
        pipeline = self._pipelines[monitor]
        end = pipeline.clock().replace(microsecond=0)
        period = start, _ = end - length, end
        spans = pipeline.history.spans(urn, start)
        windows = tuple(each for each in MuteStore(pipeline).windows() if each.fits(urn))
        cut = [s._replace(since=max(s.since, start), until=min(s.until, end)) for s in spans]
        shown = [span for span in cut if span.since <= span.until]
        return Timeline(period, shown, uptime(spans, muted_stretches(windows, period), period))

    def on_call(self, monitors: Mapping[str, str]) -> dict[str, OnCall]:
        """`monitors` and the answer are by URN."""
        found: dict[str, OnCall] = {}
        for name, pipeline in self._pipelines.items():
            if urns := [urn for urn, monitor in monitors.items() if monitor == name]:
                found |= _on_call(pipeline, urns)
        return found

    def acknowledge(self, monitor: str, urn: str, by: str) -> None:
        acknowledge_all(self._pipelines[monitor], urn, [urn], by)

    def mute(self, monitor: str, urn: str, length: timedelta, reason: str, by: str) -> None:
        refuse_dry_run(pipeline := self._pipelines[monitor])
        # Read as a glob, a name with `*` in it would mute datasets that the user may not edit.
        MuteStore(pipeline).mute(glob.escape(urn), pipeline.clock(), length, reason, by)

    def unmute(self, monitor: str, urn: str, by: str) -> None:
        refuse_dry_run(pipeline := self._pipelines[monitor])
        if not MuteStore(pipeline).unmute(lambda window: window.names(urn), by):
            raise ExplainedError("No mute was set for this dataset alone, or it has ended.")


def _on_call(pipeline: FreshnessPipeline, urns: list[str]) -> dict[str, OnCall]:
    now, cases = pipeline.clock(), open_cases(pipeline, urns)
    acknowledged = acknowledgements(pipeline, dict(cases.values()))
    current = [each for each in MuteStore(pipeline).windows() if each.end is None or each.end > now]
    return {
        urn: OnCall(
            urn in cases,
            acknowledged.get(cases[urn][0]) if urn in cases else None,
            [each for each in current if muted_until([each], urn, now)],
            muted_until(current, urn, now),
            any(each.by and each.names(urn) for each in current),
        )
        for urn in urns
    }
