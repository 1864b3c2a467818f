"""A trial's outcome, and the verdict that follows from its propositions."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["CONTRADICTED", "UNSUPPORTED", "SUPPORTED", "UNVERIFIABLE"]


@dataclass(frozen=True, slots=True)
class Tested:
    """One proposition, after its evidence. The ledger stores these fields."""

    kind: str
    quote: str
    result: Literal["supported", "contradicted", "unsettled"]
    evidence: str
    """In counts, and never with a cell's value."""
    confidence: float = 1.0
    is_outage: bool = False
    """It is unsettled for a reason that passes, such as a database that is down."""
    was_scanned: bool = False
    """Its outage cost a scan of the table, as one that runs out of time does."""
    is_out_of_scope: bool = False
    """It needs the rows of a table that the freshness pipeline leaves out."""
    lacks_database: bool = False
    """It needs the rows of a table for which no database is configured."""
    is_from_rows: bool = False
    is_hearsay: bool = False
    """It is supported only by metadata that an agent wrote."""


@dataclass(frozen=True, slots=True)
class Trial:
    propositions: tuple[Tested, ...] = ()
    rests_on: tuple[str, ...] = ()
    """The other datasets whose rows or schemas it used, such as a foreign key's target."""
    lacks_model: bool = False
    """The model gave no answer, so less of the text may have been read than at another time."""

    @property
    def verdict(self) -> Verdict:
        results = {each.result for each in self.propositions}
        if "contradicted" in results:
            return "CONTRADICTED"
        if "unsettled" in results:
            return "UNSUPPORTED"
        return "SUPPORTED" if results else "UNVERIFIABLE"

    @property
    def confidence(self) -> float:
        """That the text is true. It is zero unless the verdict supports it."""
        if self.verdict != "SUPPORTED":
            return 0.0
        return min(each.confidence for each in self.propositions)

    @property
    def was_falsified(self) -> bool:
        """By a reviewer."""
        return any(each.kind == "review" for each in self.propositions)

    @property
    def is_refuted(self) -> bool:
        """By evidence alone."""
        return self.verdict == "CONTRADICTED" and not self.was_falsified

    @property
    def is_hearsay(self) -> bool:
        return any(each.is_hearsay for each in self.propositions)

    @property
    def is_out_of_scope(self) -> bool:
        """It says nothing against a verdict that the rows gave earlier."""
        return self.verdict == "UNSUPPORTED" and any(p.is_out_of_scope for p in self.propositions)

    def lacks_rows_of(self, earlier: "Trial") -> bool:
        """Whether our own configuration now keeps it from rows that the earlier one has read."""
        is_unread = any(each.is_out_of_scope or each.lacks_database for each in self.propositions)
        were_read = any(each.is_from_rows for each in earlier.propositions)
        return self.verdict == "UNSUPPORTED" and is_unread and were_read

    @property
    def is_outage(self) -> bool:
        """Whether another trial may settle it."""
        return self.verdict == "UNSUPPORTED" and any(each.is_outage for each in self.propositions)
