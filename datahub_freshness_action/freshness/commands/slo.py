"""How much of a past period each dataset, team or owner had fresh data. It reads no table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from datahub_freshness_action.catalog.read.stewards import domain_names, read_stewards
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.globs import Selector
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.common.text import listed, quoted
from datahub_freshness_action.common.urns import short_name, told_apart
from datahub_freshness_action.freshness.commands.targets import choose_targets
from datahub_freshness_action.freshness.decide.mutes import muted_stretches
from datahub_freshness_action.freshness.decide.spans import Uptime, uptime
from datahub_freshness_action.freshness.history.database import RETENTION
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.outputs.alerts.mutes import MuteStore

Grouping = Literal["team", "owner"]
_DATASETS_PER_STEP = 2_000


class SloRow(NamedTuple):
    key: str | None
    """A URN. None for the datasets that have no team, or no owner."""
    name: str
    uptime: Uptime
    datasets: int = 1


@dataclass(frozen=True)
class SloReport:
    start: datetime
    end: datetime
    objective: float | None
    """A share between 0 and 1."""
    by: Grouping | None
    datasets: list[SloRow]
    groups: list[SloRow]
    """A dataset counts in each of its teams or owners."""
    total: Uptime


def slo(
    pipeline: FreshnessPipeline,
    selectors: Sequence[str],
    progress: Progress,
    *,
    since: timedelta,
    by: Grouping | None,
) -> SloReport:
    """For the datasets that are in scope now. Each list has the most stale time first."""
    if since > RETENTION:
        raise ExplainedError(f"The history goes back {RETENTION.days} days. Ask for no more.")
    pipeline.catalog.connection.check_server()
    end = pipeline.clock().replace(microsecond=0)
    period, windows = (end - since, end), MuteStore(pipeline).windows()
    rows: list[SloRow] = []
    members: dict[str | None, list[Uptime]] = defaultdict(list)
    for urns in _in_scope(pipeline, selectors, progress):
        spans = pipeline.history.spans_of(urns, period[0])
        stewards = read_stewards(pipeline.catalog.reader, urns) if by else {}
        for urn in urns:
            muted = muted_stretches(tuple(each for each in windows if each.fits(urn)), period)
            rows.append(
                row := SloRow(urn, short_name(urn), uptime(spans.get(urn, ()), muted, period))
            )
            if by:
                keys = stewards[urn].domains if by == "team" else stewards[urn].owners
                for key in keys or [None]:
                    members[key].append(row.uptime)
    names = domain_names(pipeline.catalog.reader, filter(None, members)) if by == "team" else {}
    labels = told_apart({key: names.get(key, "") for key in members if key})
    groups = [
        SloRow(key, labels[key] if key else f"(no {by})", sum(each, Uptime()), len(each))
        for key, each in members.items()
    ]
    total = sum((row.uptime for row in rows), Uptime())
    objective = pipeline.config.objective
    return SloReport(*period, objective, by, _worst_first(rows), _worst_first(groups), total)


def _in_scope(
    pipeline: FreshnessPipeline, selectors: Sequence[str], progress: Progress
) -> Iterator[list[str]]:
    targets = choose_targets(pipeline, selectors, progress)
    unmatched = {*targets.globs, *targets.named, *(each.urn for each in targets.malformed)}
    everything = sorted(targets.named | targets.discovered)
    for step, piece in enumerate(slices(everything, _DATASETS_PER_STEP)):
        progress.report("Reading the history", step * _DATASETS_PER_STEP, len(everything))
        planned = pipeline.planner.datasets(piece, pipeline.cache(progress))
        urns = [urn for urn, each in planned.items() if each.in_scope]
        unmatched -= {each for each in unmatched if any(map(Selector([each]).fits, urns))}
        yield urns
    if unmatched:
        raise ExplainedError(
            f"{listed(map(quoted, sorted(unmatched)))} fits no dataset in scope. "
            "Write a name as `status` prints it."
        )


def _worst_first(rows: list[SloRow]) -> list[SloRow]:
    return sorted(rows, key=lambda row: (-row.uptime.stale / row.datasets, row.name, row.key or ""))
