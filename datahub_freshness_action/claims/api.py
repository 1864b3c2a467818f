"""All that the console and other features may import from `claims`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from datahub_freshness_action.catalog.read.entities import Entity
from datahub_freshness_action.claims.changes.messages import place_of
from datahub_freshness_action.claims.decide.attestation import (
    Aspects,
    Attestation,
    descriptions_in,
    hidden_columns,
    verdicts_on,
)
from datahub_freshness_action.claims.decide.claim import Claim
from datahub_freshness_action.claims.decide.refuting.names import column_name
from datahub_freshness_action.claims.decide.slots import for_review
from datahub_freshness_action.claims.decide.standing import RECENT_CLAIMS
from datahub_freshness_action.claims.decide.verdict import Verdict
from datahub_freshness_action.claims.vocabulary import VOCABULARY, attestations_in
from datahub_freshness_action.runtime.serving.reading import pipeline_for_reading

if TYPE_CHECKING:
    from datahub_freshness_action.claims.commands.reading import LedgerReader

__all__ = [
    "RECENT_CLAIMS",
    "VOCABULARY",
    "Claim",
    "LedgerReader",
    "Verdict",
    "column_name",
    "contradictions_in",
    "description_verdicts",
    "for_review",
    "open_ledger",
    "place_of",
    "shown_descriptions",
]


@contextmanager
def open_ledger(path: Path) -> Iterator["LedgerReader"]:
    """For the claims pipeline's file. It only reads."""
    # Imported here, so that trust's commands start sooner.
    from datahub_freshness_action.claims.commands.reading import LedgerReader
    from datahub_freshness_action.claims.pipeline import ClaimsPipeline

    with pipeline_for_reading(ClaimsPipeline, path) as pipeline:
        yield LedgerReader(pipeline)


def description_verdicts(dataset: Entity) -> dict[str | None, Verdict]:
    """By column, with None for the dataset's own. One that has not been tried has no entry.

    The dataset must have been read with its descriptions and `structuredProperties`.
    """
    attestations = attestations_in(VOCABULARY.terms_in(dataset.aspects))
    return verdicts_on(shown_descriptions(dataset), attestations) if attestations else {}


def shown_descriptions(dataset: Entity) -> dict[str | None, str]:
    hidden = hidden_columns(dataset.urn, dataset.aspects)
    return {c: text for c, text in descriptions_in(dataset.aspects).items() if c not in hidden}


def contradictions_in(aspects: Aspects) -> set[Attestation]:
    """Those that `structuredProperties` holds, whether or not their texts still stand."""
    attestations = attestations_in(VOCABULARY.terms_in(aspects))
    return {each for each in attestations if each.verdict == "CONTRADICTED"}
