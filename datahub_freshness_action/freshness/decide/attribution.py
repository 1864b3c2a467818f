"""Tells the datasets that broke from those that only repeat a break upstream."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Literal

from datahub_freshness_action.common.text import listed
from datahub_freshness_action.common.urns import short_name
from datahub_freshness_action.freshness.decide import graphs
from datahub_freshness_action.freshness.decide.verdict import (
    Fresh,
    Measured,
    Stale,
    Uncovered,
    Unmeasured,
    Verdict,
)

Role = Literal["root_cause", "echo", "unattributed", "broken"]
MOST_CAUSES = 200


@dataclass(frozen=True, slots=True)
class Node:
    """A dataset or a job. Soft-deleted ones are left out of the graph."""

    verdict: Verdict | None
    upstreams: Sequence[str] = ()
    holds_data: bool = True
    """Jobs, views and dbt nodes hold none, so they cannot be where data got stuck."""
    lineage_complete: bool = True
    last_stale: Stale | None = None
    """Stands in for the verdict of an unmeasured dataset that was stale, or has since failed."""
    has_failed: bool = False
    """It was measured once, and a fault of its own now prevents that."""
    cut_off: Sequence[str] = ()
    """Causes that are no longer upstream, and that it has not loaded since."""
    has_clock: bool = True
    """Without one it cannot show a load, so it does not pass its cut-off causes on."""

    @property
    def stale(self) -> Stale | None:
        return self.verdict if isinstance(self.verdict, Stale) else self.last_stale


@dataclass(frozen=True, slots=True)
class Attribution:
    role: Role | None = None
    causes: tuple[str, ...] = ()
    layered_break: timedelta | None = None
    detail: str = ""
    unmeasured_upstreams: tuple[str, ...] = ()
    cut_off: tuple[tuple[str, str], ...] = ()
    """Those of the causes that are no longer upstream, each with the dataset that was cut off."""

    @property
    def upstream(self) -> tuple[str, ...]:
        """The causes that are still upstream."""
        cut_off = dict(self.cut_off)
        return tuple(cause for cause in self.causes if cause not in cut_off)

    @property
    def needs_fixing(self) -> bool:
        return self.role not in (None, "echo") or self.layered_break is not None


@dataclass(slots=True)
class Surroundings:
    """What lies directly upstream of a dataset, looking through everything without a verdict."""

    stale: dict[str, Stale] = field(default_factory=dict)
    fresh: dict[str, Fresh] = field(default_factory=dict)
    absent: list[str] = field(default_factory=list)
    unmeasured: list[str] = field(default_factory=list)
    lineage_complete: bool = True


def attribute(nodes: Mapping[str, Node]) -> dict[str, Attribution]:
    """The role and causes of every node that has either."""
    stale = {urn: verdict for urn, node in nodes.items() if (verdict := node.stale)}
    around = {urn: surroundings(urn, nodes) for urn in stale}
    cycles = graphs.cycle_groups({urn: list(around[urn].stale) for urn in stale})
    explained_by = _explanations(nodes, stale, around, cycles)
    non_echoes = [urn for urn in stale if urn not in explained_by]

    downstream = graphs.reversed_graph({urn: node.upstreams for urn, node in nodes.items()})
    ancestors = graphs.origins_reaching(downstream, non_echoes, MOST_CAUSES)
    causes = graphs.origins_reaching(graphs.reversed_graph(explained_by), non_echoes, MOST_CAUSES)

    attributions = {urn: Attribution(causes=tuple(found)) for urn, found in ancestors.items()}
    for urn in non_echoes:
        in_cycle = any(cycles[upstream] == cycles[urn] for upstream in around[urn].stale)
        attributions[urn] = _unexplained(stale[urn], around[urn], in_cycle=in_cycle)
    for urn, explainers in explained_by.items():
        size = _layered_break(stale[urn], [stale[each] for each in explainers], around[urn])
        attributions[urn] = Attribution("echo", tuple(causes[urn]), size, _echo(causes[urn], size))
    for urn in (urn for urn in stale if not isinstance(nodes[urn].verdict, Stale)):
        above = tuple(each for each in ancestors.get(urn, ()) if each != urn)
        attributions[urn] = _unmeasured(nodes[urn], attributions[urn], above)
    for urn, cut_off in _cut_off(nodes, downstream).items():
        attributions[urn] = _with_cut_off(attributions.get(urn, Attribution()), cut_off)
    return attributions


def surroundings(urn: str, nodes: Mapping[str, Node]) -> Surroundings:
    found = Surroundings(lineage_complete=nodes[urn].lineage_complete)
    seen, waiting = {urn}, list(nodes[urn].upstreams)
    while waiting:
        upstream = waiting.pop()
        if upstream in seen or upstream not in nodes:
            continue
        seen.add(upstream)
        node = nodes[upstream]
        match node.stale or node.verdict:
            case Stale() as verdict:
                found.stale[upstream] = verdict
            case Fresh() as verdict:
                found.fresh[upstream] = verdict
            case Uncovered(reason="absent"):
                found.absent.append(upstream)
            case Uncovered():
                found.lineage_complete = False
            case Unmeasured(reason="static"):
                pass
            case _:
                found.unmeasured += [upstream] if node.holds_data else []
                found.lineage_complete &= node.lineage_complete
                waiting += node.upstreams
    return found


def _explains(upstream: Stale, dataset: Stale) -> bool:
    """A dataset that went on loading well after its upstream fell due did not depend on it."""
    return dataset.data_time <= upstream.due_at + dataset.allowance


def _explanations(
    nodes: Mapping[str, Node],
    stale: Mapping[str, Stale],
    around: Mapping[str, Surroundings],
    cycles: Mapping[str, str],
) -> dict[str, list[str]]:
    """For each echo, the upstreams that explain it by a chain that ends outside its cycle."""

    def explains(upstream: str, urn: str) -> bool:
        if nodes[urn].has_failed:
            # A view fails with its table. A table that has failed needs mending itself.
            return nodes[upstream].has_failed and not nodes[urn].holds_data
        return _explains(stale[upstream], stale[urn])

    candidates = {urn: [up for up in around[urn].stale if explains(up, urn)] for urn in stale}
    exits = [u for u, ups in candidates.items() if any(cycles[each] != cycles[u] for each in ups)]
    echoes = graphs.reachable(graphs.reversed_graph(candidates), exits)
    return {
        urn: [each for each in candidates[urn] if each in echoes or cycles[each] != cycles[urn]]
        for urn in echoes
    }


def _layered_break(
    dataset: Stale, explainers: Sequence[Stale], around: Surroundings
) -> timedelta | None:
    """How far an echo lags beyond what its upstreams excuse: its own transform stopped too."""
    behind = min(each.data_time for each in explainers) - dataset.data_time
    if behind > dataset.allowance:
        return behind
    unused = [each.data_time for each in around.fresh.values() if _has_news_for(each, dataset)]
    if unused and all(dataset.due_at < each.due_at for each in explainers):
        return max(unused) - dataset.data_time
    return None


def _has_news_for(upstream: Measured, dataset: Stale) -> bool:
    return upstream.data_time > dataset.due_at


def _echo(causes: Sequence[str], layered_break: timedelta | None) -> str:
    also = " Its own load has stopped too: it lacks data that its upstreams hold."
    return f"It echoes {_names(causes)}.{also if layered_break else ''}"


def _unexplained(dataset: Stale, around: Surroundings, *, in_cycle: bool) -> Attribution:
    if doubt := _doubt(dataset, around, in_cycle=in_cycle):
        blind = tuple(sorted(around.absent + around.unmeasured))
        detail = f"The cause is not known: {doubt}."
        return Attribution("unattributed", detail=detail, unmeasured_upstreams=blind)
    if around.stale:
        why = "It kept loading after its stale upstreams stopped, so they do not explain it."
    else:
        why = "Newer data is waiting upstream." if around.fresh else "Nothing lies upstream of it."
    return Attribution("root_cause", detail=why)


def _doubt(dataset: Stale, around: Surroundings, *, in_cycle: bool) -> str | None:
    if not around.lineage_complete:
        return "its lineage could not be read"
    if around.absent:
        return f"its upstream {_names(around.absent)} is not in the catalog"
    if around.unmeasured:
        return f"its upstream {_names(around.unmeasured)} is unmeasured"
    has_news = any(_has_news_for(each, dataset) for each in around.fresh.values())
    if around.fresh and not around.stale and not has_news:
        return "its upstreams are fresh but have nothing newer, so it may be waiting on upstream"
    return "it is in a cycle of stale datasets with no cause outside" if in_cycle else None


def _unmeasured(node: Node, as_stale: Attribution, ancestors: tuple[str, ...]) -> Attribution:
    """Bad news that can no longer be measured keeps its place on the list to fix."""
    if node.has_failed:
        detail = "It could be measured before."
        is_own = as_stale.role != "echo"
    else:
        detail = "It was stale when it was last measured, and counts as such until new data shows."
        is_own = as_stale.needs_fixing
    return Attribution("broken" if is_own else None, ancestors, detail=detail)


def _cut_off(nodes: Mapping[str, Node], downstream: graphs.Graph) -> dict[str, dict[str, str]]:
    """For each node its cut-off causes, each with the dataset that was cut off: itself, if so."""
    holders = [urn for urn, node in nodes.items() if node.cut_off]
    passing_on = (urn for urn in holders if nodes[urn].has_clock)
    reaching = graphs.origins_reaching(downstream, passing_on, MOST_CAUSES)
    for urn in holders:
        reaching.setdefault(urn, []).append(urn)
    return {
        urn: {cause: holder for holder in found for cause in nodes[holder].cut_off}
        for urn, found in reaching.items()
    }


def _with_cut_off(attribution: Attribution, cut_off: Mapping[str, str]) -> Attribution:
    room = MOST_CAUSES - len(attribution.causes)
    if not (added := sorted(cut_off.keys() - set(attribution.causes))[:room]):
        return attribution
    remark = (
        f"Its data came from {_names(added)}, which was stale or broken and is no longer "
        "upstream. That counts until the next load."
    )
    return replace(
        attribution,
        causes=tuple(sorted([*attribution.causes, *added])),
        detail=f"{attribution.detail} {remark}".strip(),
        cut_off=tuple((cause, cut_off[cause]) for cause in added),
    )


def _names(urns: Sequence[str]) -> str:
    return listed(map(short_name, sorted(urns)), limit=3)
