"""What the console shows of the ledger. It changes nothing, and tries no claim."""

from collections import Counter
from typing import Any, NamedTuple

from datahub_freshness_action.claims.changes.messages import as_json
from datahub_freshness_action.claims.commands.index import IndexReport, index_report
from datahub_freshness_action.claims.commands.reports import agents_json
from datahub_freshness_action.claims.decide.claim import Claim
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.common.text import printable


class LedgerSummary(NamedTuple):
    queue: list[Claim]
    """Those that wait for a reviewer, oldest first."""
    agents: list[dict[str, Any]]
    """As `claims agents` gives them, the least reliable first."""
    reverts: list[tuple[Claim, int]]
    """The claim that began each, with how many were reverted. The latest first."""


class ClaimInContext(NamedTuple):
    claim: Claim
    facts: dict[str, Any]
    """As `claims show` gives them."""
    related: list[Claim]
    """Itself, all that it rests on and all that is built on it, oldest first."""


class LedgerReader:
    def __init__(self, pipeline: ClaimsPipeline) -> None:
        self._pipeline, self._ledger = pipeline, pipeline.ledger_for_reading
        self.datahub, self.web_address = pipeline.datahub, pipeline.web_address
        self._ledger.check()

    def summary(self) -> LedgerSummary:
        """Its work grows with the ledger."""
        reverted = self._ledger.matching(status="reverted")
        sizes = Counter(each.fell_with or each.id for each in reverted)
        origins = self._ledger.by_id(sizes).values()
        latest = sorted(origins, key=lambda each: each.fell_at or each.made_at, reverse=True)
        return LedgerSummary(
            self._ledger.matching(in_review=True),
            sorted(agents_json(self._pipeline), key=lambda agent: agent["reliability"]),
            [(each, sizes[each.id]) for each in latest],
        )

    def index(self) -> IndexReport:
        """Its work grows with the ledger, and it reads DataHub's lineage."""
        return index_report(self._pipeline)

    def about(self, urn: str) -> list[Claim]:
        """The latest first. Those that were blocked are left out."""
        return self._ledger.about([printable(urn)])[::-1]

    def claim(self, claim_id: str) -> ClaimInContext | None:
        for claim in self._ledger.by_id([printable(claim_id)]).values():
            related = self._ledger.with_cited([claim, *self._ledger.built_on(claim.id)]).values()
            [facts] = as_json(self._ledger, [claim])
            return ClaimInContext(claim, facts, sorted(related, key=lambda each: each.number))
        return None
