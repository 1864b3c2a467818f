"""Scores datasets and places them on teams. It writes nothing, and keeps only small values."""

import pickle
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING

from datahub_freshness_action.catalog.read.entities import Entity
from datahub_freshness_action.catalog.write.readback import WRITTEN_ASPECTS, Edit
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.common.terms import Terms
from datahub_freshness_action.freshness import api as freshness
from datahub_freshness_action.trust.decide.model import Model
from datahub_freshness_action.trust.decide.score import Rating, incident_reason
from datahub_freshness_action.trust.decide.teams import Member, teams_of
from datahub_freshness_action.trust.pipeline import TrustPipeline
from datahub_freshness_action.trust.scoring.assess import (
    Assessment,
    Unassessed,
    assess,
)
from datahub_freshness_action.trust.scoring.downstreams import Count, Downstreams, count_downstreams
from datahub_freshness_action.trust.vocabulary import VOCABULARY, dataset_terms

if TYPE_CHECKING:
    from datahub_freshness_action.trust.history.store import History

DATASETS_PER_SLICE = 500


@dataclass(frozen=True, slots=True)
class Scored:
    urn: str
    primary: str
    siblings: tuple[str, ...]
    rating: Rating
    terms: Terms
    incident_reason: str | None
    owners: tuple[str, ...]
    expires_at: datetime | None
    """When its own freshness record stops counting."""
    depends_on: tuple[str, ...]
    """The other entities whose deletion or creation could change its score or its weight."""
    teams: tuple[str, ...]
    downstreams: int = 0
    """Counted only for a member."""
    packed_entity: bytes | None = None
    """The entity, if its stored terms need a write. Pickled, since an audit holds many."""

    @property
    def sibling_group(self) -> tuple[str, ...]:
        return (self.urn, *self.siblings)

    @property
    def member(self) -> Member | None:
        """A team counts siblings once."""
        if self.teams and self.urn == self.primary:
            return Member(self.urn, self.teams, self.rating, self.downstreams)
        return None

    def edit(self) -> Edit | None:
        return Edit(pickle.loads(self.packed_entity), self.terms) if self.packed_entity else None


Scores = dict[str, Scored | Unassessed]


def score(
    pipeline: TrustPipeline,
    history: "History",
    urns: Iterable[str],
    progress: Progress,
    count: Count = count_downstreams,
) -> Scores:
    scores: Scores = {}
    model = pipeline.config.scoring
    for piece in slices(urns, DATASETS_PER_SLICE):
        now = pipeline.clock()
        for urn, each in assess(pipeline.catalog, piece, model, now, progress.heartbeat):
            scores[urn] = each if isinstance(each, Unassessed) else _scored(each, model, now)
        placed = _with_teams(pipeline, history, scored_among({urn: scores[urn] for urn in piece}))
        groups = {each.urn: each.sibling_group for each in placed if each.member}
        found = count(pipeline.catalog, groups, progress)
        scores |= {each.urn: _with_downstreams(each, found.get(each.urn)) for each in placed}
    return scores


def score_with_siblings(
    pipeline: TrustPipeline,
    history: "History",
    urns: Collection[str],
    progress: Progress,
    count: Count = count_downstreams,
) -> Scores:
    scores = score(pipeline, history, sorted(urns), progress, count)
    siblings = {urn for each in scored_among(scores) for urn in each.siblings}
    return scores | score(pipeline, history, sorted(siblings - scores.keys()), progress, count)


def scored_among(scores: Scores) -> list[Scored]:
    return [each for each in scores.values() if isinstance(each, Scored)]


def is_enough(*, lost: int, of: int) -> bool:
    """Whether enough was read. With over a fifth lost, team scores would be misleading."""
    return 5 * lost <= of


def lost_among(scores: Scores) -> dict[str, str]:
    """The datasets that could not be read, each with the reason."""
    unassessed = {urn: each for urn, each in scores.items() if isinstance(each, Unassessed)}
    return {urn: each.detail for urn, each in unassessed.items() if each.reason == "lost"}


def roster_changes(scores: Scores) -> tuple[list[Member], set[str]]:
    """The members, and the URNs that count for no team. A lost dataset is left as it was."""
    members = [member for each in scored_among(scores) if (member := each.member)]
    return members, scores.keys() - lost_among(scores).keys() - {each.urn for each in members}


def _scored(assessment: Assessment, model: Model, now: datetime) -> Scored:
    entity, rating = assessment.entity, assessment.rating
    terms = dataset_terms(rating, model)
    return Scored(
        entity.urn,
        assessment.primary,
        assessment.siblings,
        rating,
        terms,
        incident_reason(rating, assessment.evidence),
        assessment.owners,
        freshness.expiry_of(freshness.Record(freshness.VOCABULARY.terms_in(entity.aspects)), now),
        (*assessment.siblings, *assessment.assertions),
        tuple(sorted(set(assessment.domains))),
        packed_entity=None if VOCABULARY.terms_in(entity.aspects) == terms else _packed(entity),
    )


def _packed(entity: Entity) -> bytes:
    """Of the aspects that are not written, a readback needs to know only that they were there."""
    kept = {name: each if name in WRITTEN_ASPECTS else {} for name, each in entity.aspects.items()}
    return pickle.dumps(replace(entity, aspects=kept))


def _with_teams(
    pipeline: TrustPipeline, history: "History", datasets: list[Scored]
) -> list[Scored]:
    """A dataset that has lost its domain stays with its team. A domain counts while it exists."""
    missing = _missing_teams(pipeline, datasets)
    without_team = (each for each in datasets if missing.issuperset(each.teams))
    stored = history.members(urn for each in without_team for urn in each.sibling_group)
    missing |= _missing_teams(pipeline, stored.values())

    def placed(dataset: Scored) -> Scored:
        members = (stored[urn] for urn in dataset.sibling_group if urn in stored)
        on_roster = {team for each in members for team in each.teams}
        teams = teams_of(set(dataset.teams) - missing, on_roster - missing)
        depends_on = (*dataset.depends_on, *missing.intersection(dataset.teams))
        return replace(dataset, teams=teams, depends_on=depends_on)

    return list(map(placed, datasets))


def _missing_teams(pipeline: TrustPipeline, datasets: Iterable[Scored | Member]) -> set[str]:
    domains = pipeline.catalog.reader.read((team for each in datasets for team in each.teams), {})
    return {urn for urn, each in domains.items() if each.presence == "absent"}


def _with_downstreams(dataset: Scored, found: Downstreams | None) -> Scored | Unassessed:
    if not dataset.member:
        return dataset
    if found is None:
        return Unassessed("lost", "DataHub would not list its downstreams.")
    depends_on = dataset.depends_on + found.considered
    return replace(dataset, downstreams=found.datasets, depends_on=depends_on)
