"""The gate's tools. What cannot be read is an error, so that it is never taken for a yes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from datahub_freshness_action.catalog.read.viewer import Viewer
from datahub_freshness_action.catalog.settings import DataHubSettings
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.text import printable, quoted
from datahub_freshness_action.common.urns import could_be_stored, short_name
from datahub_freshness_action.freshness.api import Measurer
from datahub_freshness_action.trust.decide.gate import NOT_FOUND, Policy, Status
from datahub_freshness_action.trust.leaderboard import standings
from datahub_freshness_action.trust.mcp import answers, refusals
from datahub_freshness_action.trust.mcp.candidates import Candidates
from datahub_freshness_action.trust.mcp.inspector import Inspection, Inspector, ranking, tables_of
from datahub_freshness_action.trust.pipeline import TrustPipeline
from datahub_freshness_action.trust.scoring.assess import Assessment, Unassessed
from datahub_freshness_action.trust.stored_rules import stored_rules

_Found = TypeVar("_Found")

MOST_CANDIDATES = 25
_NOT_FOUND = {
    "absent": "The catalog has no such dataset. Check the URN, or look it up with find_datasets.",
    "removed": "The dataset has been deleted. Look for another with find_datasets.",
}


class Gate:
    """With a measurer it measures tables itself.

    `caller` is the same pipeline with a caller's token. The gate then shows and measures only what
    that token may view, and writes with it.
    """

    def __init__(
        self,
        pipeline: TrustPipeline,
        measurer: Measurer | None,
        caller: TrustPipeline | None = None,
    ) -> None:
        self._pipeline = pipeline
        self._writing = caller or pipeline
        self._measurer = measurer
        viewer = Viewer(caller.catalog.connection) if caller else None
        self._catalog = pipeline.catalog.seen_by(viewer)
        self._model = pipeline.config.scoring
        self._inspector = Inspector(pipeline, self._catalog, measurer)

    @contextmanager
    def for_caller(self, theirs: DataHubSettings) -> Iterator["Gate"]:
        """For one question. All callers share the measurer, and so its connections and limits."""
        ours = self._pipeline
        with TrustPipeline(ours.name, theirs, ours.config, ours.clock) as caller:
            yield Gate(ours, self._measurer, caller)

    def get_freshness(self, urn: str) -> answers.Freshness:
        urn = _checked(urn)
        return self._freshness(urn, self._inspect(urn, Policy()))

    def get_trust_score(self, urn: str) -> answers.TrustScore:
        urn = _checked(urn)
        found, version = self._inspect(urn, Policy()), self._model.version
        freshness = self._freshness(urn, found)
        if isinstance(found, Unassessed):
            return answers.TrustScore(
                urn=urn, status="not_found", freshness=freshness, model_version=version
            )
        return answers.TrustScore(
            urn=urn,
            status=found.decision.status,
            score=found.rating.score,
            tier=found.rating.tier,
            freshness=freshness,
            coverage=found.rating.coverage,
            signals=[
                answers.ScoredSignal(**s._asdict(), points=s.points) for s in found.rating.signals
            ],
            model_version=version,
        )

    def is_trustworthy(self, urn: str, policy: Policy) -> answers.Ruling:
        urn = _checked(urn)
        found = self._inspect(urn, policy)
        decision = found.decision if isinstance(found, Inspection) else NOT_FOUND
        return answers.Ruling(
            urn=urn,
            allowed=decision.allowed,
            status=decision.status,
            score=found.rating.score if isinstance(found, Inspection) else None,
            tier=found.rating.tier if isinstance(found, Inspection) else None,
            reasons=[answers.StatedReason(**each._asdict()) for each in decision.refusals],
            waived=[answers.StatedReason(**each._asdict()) for each in decision.waived],
            freshness=self._freshness(urn, found),
        )

    def describe_dataset(self, urn: str) -> answers.DatasetDescription:
        urn = _checked(urn)
        name = printable(short_name(urn))
        found = _readable(urn, self._inspector.assess([urn])[urn])
        if isinstance(found, Unassessed):
            return answers.DatasetDescription(urn=urn, name=name, status="not_found")
        described = answers.in_full(Candidates(self._catalog).description(urn))
        return answers.DatasetDescription(urn=urn, name=name, status=_status(found), **described)

    def find_datasets(self, query: str, limit: int) -> answers.Matches:
        candidates = Candidates(self._catalog)
        urns, partial = candidates.matching(query)
        tables, unreadable = self._inspect_all(urns[:limit])
        return answers.Matches(
            matches=[answers.Match(**_match(each, candidates)) for each in tables],
            partial=partial,
            truncated=candidates.truncated or len(urns) > limit,
            unreadable=unreadable,
        )

    def find_alternatives(self, urn: str) -> answers.Alternatives:
        urn = _checked(urn)
        asked = _readable(urn, self._inspector.assess([urn])[urn])
        if isinstance(asked, Unassessed):
            return answers.Alternatives(
                urn=urn, status="not_found", alternatives=[], truncated=False, unreadable=[]
            )
        candidates = Candidates(self._catalog)
        alike = candidates.like(urn)
        tables, unreadable = self._inspect_all(list(alike)[:MOST_CANDIDATES])
        passing = [each for each in tables if each.decision.allowed and each.table in alike]
        passing.sort(key=lambda each: (alike[each.table].closeness, ranking(each)), reverse=True)
        return answers.Alternatives(
            urn=urn,
            status=_status(asked),
            alternatives=[
                answers.Alternative(
                    **_match(each, candidates),
                    found_by=list(alike[each.table].found_by),
                    evidence=alike[each.table].evidence,
                )
                for each in passing
            ],
            truncated=candidates.truncated or len(alike) > MOST_CANDIDATES,
            unreadable=unreadable,
        )

    def get_team_leaderboard(self) -> answers.Leaderboard:
        with self._pipeline.open_history(writable=False) as history:
            model = stored_rules(history, self._model).model
            teams = standings(history, model, self._pipeline.clock(), self._catalog.hidden_among)
        if not teams:
            note = (
                "There is no history yet. It begins when the trust Action or `trust audit --write` "
                "has scored a dataset that is in a domain. If one has, check `history_url`, and "
                "that your token may view domains."
            )
        elif all(team.score_change is None for team in teams):
            note = "There is no score from last week to compare with, so no movement is shown."
        else:
            note = "Movement is since last week."
        return answers.Leaderboard(teams=teams, note=note)

    def record_refusal(self, urn: str, task: str, reason: str) -> answers.Refusal:
        if not self._pipeline.config.record_refusals:
            raise ExplainedError(
                "Recording refusals is switched off, so tell the user instead. Whoever runs this "
                "server can set `record_refusals: true` in the trust pipeline's file."
            )
        urn = _checked(urn)
        assessed = self._inspector.assess([urn])
        found = assessed[tables_of(urn, assessed[urn])[0]]
        if isinstance(found := _readable(urn, found), Unassessed):
            raise ExplainedError(f"Nothing was recorded. {_NOT_FOUND[found.reason]}")
        return refusals.record(self._writing, self._catalog.viewer, found, task, reason)

    def _freshness(self, urn: str, found: Inspection | Unassessed) -> answers.Freshness:
        if isinstance(found, Inspection):
            told = answers.Freshness.of(found.evidence)
            return told.without(found.hidden_causes) if self._catalog.viewer else told
        detail = _NOT_FOUND[found.reason]
        return answers.Freshness(urn=urn, state="UNCOVERED", reason=found.reason, detail=detail)

    def _inspect(self, urn: str, policy: Policy) -> Inspection | Unassessed:
        return _readable(urn, self._inspector.inspect([urn], policy)[urn])

    def _inspect_all(self, urns: list[str]) -> tuple[list[Inspection], list[str]]:
        """Each table once, and the URNs that could not be read. The index may name deleted ones."""
        found = self._inspector.inspect(urns, Policy())
        tables = {each.table: each for each in found.values() if isinstance(each, Inspection)}
        return list(tables.values()), [urn for urn, each in found.items() if _is_lost(each)]


def _checked(urn: str) -> str:
    """Refuse a malformed URN here. DataHub's error for it would look like an outage."""
    urn = urn.strip()
    if not could_be_stored(urn):
        raise ExplainedError(
            f"{quoted(urn)} is not a dataset's URN, which looks like "
            "urn:li:dataset:(urn:li:dataPlatform:postgres,shop.public.orders,PROD). "
            "Look it up with find_datasets."
        )
    return urn


def _is_lost(found: object) -> bool:
    return isinstance(found, Unassessed) and found.reason == "lost"


def _readable(urn: str, found: _Found | Unassessed) -> _Found | Unassessed:
    if isinstance(found, Unassessed) and _is_lost(found):
        raise ExplainedError(
            f"{quoted(short_name(urn))} cannot be judged, so do not build on it yet. "
            f"{found.detail.rstrip('.')}. Try again, and if this recurs check DataHub's health and "
            "the token's privileges."
        )
    return found


def _status(found: Assessment) -> Status:
    return "unrated" if found.rating.score is None else "rated"


def _match(found: Inspection, candidates: Candidates) -> dict[str, Any]:
    return answers.in_brief(candidates.description(found.table)) | {
        "urn": found.table,
        "name": printable(short_name(found.table)),
        "score": found.rating.score,
        "tier": found.rating.tier,
        "state": found.evidence.finding.state,
        "basis": found.evidence.basis,
        "allowed": found.decision.allowed,
        "reasons": [answers.StatedReason(**each._asdict()) for each in found.decision.refusals],
    }
