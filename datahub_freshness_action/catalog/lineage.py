"""Lineage between datasets, through jobs and siblings.

The index only nominates edges. The aspect that owns an edge decides whether it exists.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import inf

from datahub_freshness_action.catalog import aspects
from datahub_freshness_action.catalog.entities import Entity, Selection
from datahub_freshness_action.catalog.snapshot import Snapshot
from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.common.urns import entity_type

RELATIONSHIPS = ("Produces",)
SELECTION: Selection = {
    "dataset": {"upstreamLineage": ["upstreams"], "siblings": ["siblings"]},
    "dataJob": {
        "dataJobInputOutput": [
            f"{stem}{suffix}"
            for stem in ("inputDataset", "outputDataset", "inputDatajob")
            for suffix in ("s", "Edges")
        ]
    },
    "dataProcessInstance": {
        "dataProcessInstanceOutput": None,
        "dataProcessInstanceRelationships": ["parentTemplate"],
    },
    "assertion": {"assertionInfo": None},
}
_IN_THE_GRAPH = ("dataset", "dataJob")
_URNS_PER_STEP = 500


@dataclass(frozen=True, slots=True)
class Upstreams:
    urns: tuple[str, ...]
    """Datasets and jobs."""
    complete: bool


def is_dbt(urn: str) -> bool:
    return urn.startswith("urn:li:dataset:(urn:li:dataPlatform:dbt,")


class Lineage:
    """A dbt node and its warehouse table count as one dataset, which has the table's URN."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.blind_spots: set[str] = set()
        """URNs whose descendants DataHub would not tell."""

    def load(self, urns: Iterable[str]) -> list[Entity]:
        """Read entities and their siblings, which the other methods then need no request for."""
        entities = self._snapshot.read(urns)
        self._snapshot.read(urn for entity in entities for urn in _named_siblings(entity))
        return entities

    def siblings(self, urn: str) -> list[Entity]:
        named = _named_siblings(self._snapshot[urn])
        return [self._snapshot[each] for each in named if self._snapshot[each].is_live]

    def tables_of(self, urn: str) -> list[str]:
        """The warehouse tables that a dbt node stands for. Empty for anything else."""
        if not is_dbt(urn):
            return []
        return [sibling.urn for sibling in self.siblings(urn) if not is_dbt(sibling.urn)]

    def upstreams(self, urns: Iterable[str]) -> dict[str, Upstreams]:
        live = [entity.urn for entity in self.load(urns) if entity.is_live]
        faces = {urn: self._faces(urn) for urn in live}
        datasets = [
            f.urn for each in faces.values() for f in each if entity_type(f.urn) == "dataset"
        ]
        self._snapshot.read_edges(datasets)
        producers = {urn: self._nominated_producers(urn) for urn in datasets}
        self._snapshot.read(job for jobs in producers.values() for job in jobs)
        return {urn: self._upstreams_of(faces[urn], producers) for urn in live}

    def descendants(self, urns: Iterable[str], limit: float = inf) -> set[str] | None:
        """The datasets that are given, or that a given job, run or assertion points at, and
        everything downstream of those. None, before reading them, if there are over `limit`."""
        found = set(urns)
        frontier = sorted(found)
        while frontier:
            if len(found) > limit:
                return None
            nominees = self.nominate_children(frontier)
            if len(found) + len(nominees.keys() - found) > limit:
                return None
            frontier = sorted((self.named_by(frontier) | self.confirm(nominees)) - found)
            found.update(frontier)
        return {urn for urn in found if entity_type(urn) == "dataset"}

    def named_by(self, urns: Iterable[str]) -> set[str]:
        """The children that need no index: siblings, outputs and subjects."""
        return {
            child
            for entity in self._snapshot.read(urns)
            for child in (*_named_siblings(entity), *_named_outputs(entity), *_subjects_of(entity))
        }

    def nominate_children(self, urns: Iterable[str]) -> dict[str, set[str]]:
        """The children that the index names, each with its supposed parents."""
        parents = [urn for urn in urns if entity_type(urn) in _IN_THE_GRAPH]
        nominees: dict[str, set[str]] = {}
        for parent, edges in self._snapshot.read_child_edges(parents).items():
            if edges is None:
                self.blind_spots.add(parent)
            for edge in edges or ():
                if entity_type(edge.source) in _IN_THE_GRAPH:
                    nominees.setdefault(edge.source, set()).add(parent)
        return nominees

    def confirm(self, nominees: dict[str, set[str]]) -> set[str]:
        """A child that cannot be read is kept, so that it is asked for again."""
        return {
            child.urn
            for child in self._snapshot.read(nominees)
            if child.presence == "unknown"
            or (child.is_live and not nominees[child.urn].isdisjoint(_named_inputs(child)))
        }

    def _faces(self, urn: str) -> list[Entity]:
        """A dataset, and the dbt nodes whose lineage is also its own."""
        dbt_nodes = [] if is_dbt(urn) else [s for s in self.siblings(urn) if is_dbt(s.urn)]
        return [self._snapshot[urn], *dbt_nodes]

    def _nominated_producers(self, urn: str) -> list[str]:
        sources = self._snapshot.sources(urn, "Produces")
        return [source for source in sources if entity_type(source) == "dataJob"]

    def _upstreams_of(self, faces: list[Entity], producers: dict[str, list[str]]) -> Upstreams:
        """`producers` holds the jobs that the index names, for each face that is a dataset."""
        if tables := self.tables_of(faces[0].urn):
            return Upstreams(tuple(tables), complete=True)
        found: set[str] = set()
        asked, is_indexed = _named_siblings(faces[0]), True
        for face in faces:
            found.update(_named_inputs(face))
            if face.urn in producers:
                is_indexed &= self._snapshot.has_edges(face.urn)
            for job in producers.get(face.urn, ()):
                asked.append(job)
                if face.urn in _named_outputs(self._snapshot[job]):
                    found.add(job)
        return Upstreams(
            tuple(sorted(found.difference(face.urn for face in faces))),
            complete=is_indexed and all(self._snapshot[urn].presence != "unknown" for urn in asked),
        )


def all_descendants(
    urns: Iterable[str], new_snapshot: Callable[[], Snapshot]
) -> tuple[list[str], set[str]]:
    """`Lineage.descendants`, nearest first, and the blind spots. It keeps nothing but URNs."""
    found, blind_spots = dict.fromkeys(sorted(urns)), set()
    frontier = list(found)
    while frontier:
        children: set[str] = set()
        for parents in slices(frontier, _URNS_PER_STEP):
            lineage = Lineage(new_snapshot())
            nominees = lineage.nominate_children(parents)
            children |= lineage.named_by(parents)
            blind_spots |= lineage.blind_spots
            for piece in slices([urn for urn in nominees if urn not in found], _URNS_PER_STEP):
                children |= Lineage(new_snapshot()).confirm({urn: nominees[urn] for urn in piece})
        frontier = sorted(urn for urn in children if urn not in found)
        found |= dict.fromkeys(frontier)
    return [urn for urn in found if entity_type(urn) == "dataset"], blind_spots


def _named_siblings(entity: Entity) -> list[str]:
    if "siblings" not in entity.aspects:
        return []
    return [
        urn for urn in aspects.sibling_datasets(entity.aspects["siblings"]) if urn != entity.urn
    ]


def _named_inputs(entity: Entity) -> list[str]:
    if input_output := entity.aspect("dataJobInputOutput"):
        return aspects.job_inputs(input_output)
    return aspects.upstream_datasets(entity.aspect("upstreamLineage"))


def _named_outputs(entity: Entity) -> list[str]:
    return aspects.job_outputs(entity.aspect("dataJobInputOutput"))


def _subjects_of(entity: Entity) -> list[str]:
    """What an assertion is about, or what a run wrote and which job it is a run of."""
    template = entity.aspect("dataProcessInstanceRelationships").get("parentTemplate", "")
    return [
        *aspects.asserted_datasets(entity.aspect("assertionInfo")),
        *aspects.run_outputs(entity.aspect("dataProcessInstanceOutput")),
        *([template] if entity_type(template) == "dataJob" else []),
    ]
