"""Walks on a directed graph. None recurses, since a chain can be thousands deep."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

Graph = Mapping[str, Sequence[str]]
"""For each node, the nodes that its edges lead to."""


def reversed_graph(graph: Graph) -> Graph:
    backwards = defaultdict(list)
    for node, neighbours in graph.items():
        for neighbour in neighbours:
            backwards[neighbour].append(node)
    return dict(backwards)


def reachable(graph: Graph, starts: Iterable[str]) -> set[str]:
    found = set(starts)
    waiting = list(found)
    while waiting:
        for neighbour in graph.get(waiting.pop(), ()):
            if neighbour not in found:
                found.add(neighbour)
                waiting.append(neighbour)
    return found


def cycle_groups(graph: Graph) -> dict[str, str]:
    """A label for each node, shared by the nodes that can reach each other (Kosaraju)."""
    backwards = reversed_graph(graph)
    groups: dict[str, str] = {}
    for label in reversed(in_finishing_order(graph)):
        waiting = [label]
        while waiting:
            if (node := waiting.pop()) not in groups:
                groups[node] = label
                waiting += backwards.get(node, ())
    return groups


def origins_reaching(graph: Graph, origins: Iterable[str], limit: int) -> dict[str, list[str]]:
    """For each node, the first `limit` origins, in sorted order, that have a path to it."""
    reaching: dict[str, list[str]] = {}
    for origin in sorted(origins):
        waiting = list(graph.get(origin, ()))
        while waiting:
            known = reaching.setdefault(node := waiting.pop(), [])
            # Whatever lies beyond a full node is full too, which bounds the work.
            if len(known) < limit and known[-1:] != [origin]:
                known.append(origin)
                waiting += graph.get(node, ())
    return reaching


def in_finishing_order(graph: Graph) -> list[str]:
    """Each node after those that it leads to, except in a cycle."""
    finished: list[str] = []
    entered: set[str] = set()
    stack = [(node, False) for node in graph]
    while stack:
        node, is_leaving = stack.pop()
        if is_leaving:
            finished.append(node)
        elif node not in entered:
            entered.add(node)
            stack.append((node, True))
            stack += [(neighbour, False) for neighbour in graph.get(node, ())]
    return finished
