"""A plain view holds no rows, so it is as fresh as the least fresh of its sources."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from datahub_freshness_action.common.text import listed, printable
from datahub_freshness_action.common.urns import short_name
from datahub_freshness_action.freshness.decide.attribution import Attribution, Node
from datahub_freshness_action.freshness.decide.finding import Finding
from datahub_freshness_action.freshness.decide.verdict import Fresh, Measured, Stale, Unmeasured

_NEVER_LOADED = ("dormant", "static")
_NO_SOURCE = Unmeasured(
    "unmeasured_source",
    "It is a view, and the catalog does not show all its sources. Ingest its lineage, "
    "or declare a cadence.",
)


class Sources(NamedTuple):
    urns: list[str]
    is_complete: bool


def sources_of(urn: str, nodes: Mapping[str, Node]) -> Sources:
    """The nearest datasets upstream that hold rows, or that have a verdict of their own."""
    found, is_complete = [], nodes[urn].lineage_complete
    seen, waiting = {urn}, list(nodes[urn].upstreams)
    while waiting:
        upstream = waiting.pop()
        if upstream in seen or upstream not in nodes:
            continue
        seen.add(upstream)
        node = nodes[upstream]
        if node.holds_data or node.stale or isinstance(node.verdict, Measured):
            found.append(upstream)
        else:
            is_complete &= node.lineage_complete
            waiting += node.upstreams
    return Sources(sorted(found), is_complete)


def finding_of_view(
    urn: str,
    sources: Sources,
    findings: Mapping[str, Finding],
    attribution: Attribution,
    now: datetime,
) -> Finding:
    """It keeps its source's times, so that both are looked at again together."""
    static = [u for u in sources.urns if u in findings and findings[u].reason in _NEVER_LOADED]
    changing = [each for each in sources.urns if each not in static]
    stale, fresh = (
        [(v.due_at, u, v) for u in changing if isinstance(v := _verdict(u, findings), kind)]
        for kind in (Stale, Fresh)
    )
    if not stale and (doubt := _doubt(sources, static, changing, findings)):
        return Finding(urn, doubt, now, attribution=attribution)
    _, source, verdict = min(stale or fresh)
    name = printable(short_name(source))
    inherited = replace(
        verdict,
        declared=f"{verdict.declared.partition(' (')[0]} (learned from its source {name})",
        detail=f"It is a view, and its least fresh source is {name}.",
    )
    if isinstance(inherited, Stale):
        inherited = replace(inherited, lagging_groups=())
        attribution = replace(attribution, role="echo")
    theirs = findings[source]
    return Finding(
        urn, inherited, theirs.checked_at, None, attribution, read_again_at=theirs.read_again_at
    )


def _verdict(urn: str, findings: Mapping[str, Finding]) -> Measured | None:
    verdict = findings[urn].verdict if urn in findings else None
    # Another pipeline's record stands for some minutes after it has fallen due.
    if isinstance(verdict, Fresh) and verdict.due_at <= findings[urn].checked_at:
        return None
    return verdict if isinstance(verdict, Measured) else None


def _doubt(
    sources: Sources, static: list[str], changing: list[str], findings: Mapping[str, Finding]
) -> Unmeasured | None:
    if not (sources.urns and sources.is_complete):
        return _NO_SOURCE
    if not changing:
        return Unmeasured("static", f"It is a view of {_names(static)}, where no data is expected.")
    if unmeasured := [each for each in changing if _verdict(each, findings) is None]:
        detail = f"It is a view, and its source {_names(unmeasured)} is unmeasured."
        return Unmeasured("unmeasured_source", detail)
    return None


def _names(urns: list[str]) -> str:
    return printable(listed(map(short_name, urns), limit=3))
