"""The collapse index: how much of what agents have written rests on no evidence of its own."""

from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from datahub_freshness_action.catalog.read.impact import impacts
from datahub_freshness_action.claims.decide.claim import Claim
from datahub_freshness_action.claims.decide.standing import (
    WEEKS_OF_INDEX,
    CollapseIndex,
    collapse_index,
    groundings,
    stood_at,
)
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.common.slices import slices

_DATASETS_PER_STEP = 200


class IndexReport(NamedTuple):
    overall: CollapseIndex
    domains: dict[str | None, CollapseIndex]
    """By URN. None stands for the datasets that are in no domain."""
    weeks: dict[date, CollapseIndex]
    """By their Mondays, as each ended. All are weighted by today's lineage."""


def index_report(pipeline: ClaimsPipeline) -> IndexReport:
    now, written = pipeline.clock(), pipeline.ledger_for_reading.written()
    downstreams, domains = _weights_and_domains(
        pipeline, {urn for c in written for urn in c.datasets}
    )
    grounded = groundings(written)
    standing = [each for each in written if each.stands and each.value]
    by_domain: dict[str | None, list[Claim]] = defaultdict(list)
    for claim in standing:
        for domain in sorted({each for urn in claim.datasets for each in domains[urn]}) or (None,):
            by_domain[domain].append(claim)
    overall = collapse_index(standing, grounded, downstreams)
    this_monday = now.date() - timedelta(now.weekday())
    weeks: dict[date, CollapseIndex] = {}
    for back in range(WEEKS_OF_INDEX - 1, 0, -1):
        monday = this_monday - timedelta(weeks=back)
        end = datetime.combine(monday + timedelta(weeks=1), time(), UTC)
        if (stood := [each for each in written if stood_at(each, end)]) or weeks:
            weeks[monday] = collapse_index(stood, groundings(written, end), downstreams)
    return IndexReport(
        overall,
        {each: collapse_index(own, grounded, downstreams) for each, own in by_domain.items()},
        weeks | {this_monday: overall},
    )


def _weights_and_domains(
    pipeline: ClaimsPipeline, urns: Collection[str]
) -> tuple[dict[str, int], dict[str, list[str]]]:
    downstreams, domains = {}, {}
    for piece in slices(sorted(urns), _DATASETS_PER_STEP):
        for urn, impact in impacts(pipeline.catalog, {urn: [urn] for urn in piece}).items():
            downstreams[urn], domains[urn] = len(impact.datasets), sorted(impact.domains)
    return downstreams, domains
