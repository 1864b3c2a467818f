"""Turns counts into a ruling."""

from collections.abc import Sequence

from datahub_freshness_action.claims.decide.refuting.evidence import (
    Judgment,
    RowTest,
    contradicted,
    supported,
    unsettled,
)
from datahub_freshness_action.databases.counts.questions import Counts, Question

LOOSELY = "the sentence may be meant loosely"
_CONFIDENCE = {"table": 1.0, "sample": 0.8, "profile": 0.7, "visible": 0.5}
_ROWS = {
    "table": "rows",
    "sample": "sampled rows",
    "profile": "profiled rows",
    "visible": "rows that a row policy or a filter shows",
}


def rows_in(counts: Counts) -> str:
    return f"{counts.tested:,} {_ROWS[counts.scope]}"


def confidence_in(counts: Counts) -> float:
    return _CONFIDENCE[counts.scope]


def ruling_on(counts: Counts, fault: str) -> Judgment:
    """`fault` says what the failing rows do, as in `repeat a value`."""
    if counts.failed:
        # A profile's least and greatest value show that some rows fail, and not how many.
        at_least = "at least " if counts.scope == "profile" else ""
        return contradicted(f"{at_least}{counts.failed:,} of {rows_in(counts)} {fault}")
    if not counts.tested:
        return unsettled("there is no row with a value to test")
    if counts.doubtful:
        return unsettled(f"{counts.doubtful:,} of {rows_in(counts)} cannot be told right or wrong")
    return supported(f"0 of {rows_in(counts)} {fault}", confidence_in(counts))


def is_in_use(counts: Counts) -> bool:
    return counts.tested > counts.failed + counts.doubtful


def few_fail(counts: Counts, share: float) -> bool:
    """A profile does not show how many."""
    return counts.scope != "profile" and counts.failed < counts.tested * share


def simple_test(question: Question, fault: str) -> RowTest:
    def conclude(answers: Sequence[Counts]) -> Judgment:
        return ruling_on(answers[0], fault)

    return RowTest([question], conclude)


def doubted(ruling: Judgment, reason: str) -> Judgment:
    """A counterexample that may have an innocent cause blocks nothing."""
    is_contradicted = ruling.result == "contradicted"
    return unsettled(f"{ruling.evidence}, but {reason}") if is_contradicted else ruling
