"""The tags and properties with which `claims` attests what a dataset's descriptions are worth."""

from collections import Counter
from collections.abc import Collection, Iterable

from datahub_freshness_action.catalog.vocabulary import Property, Tag, Vocabulary
from datahub_freshness_action.claims.decide.attestation import Attestation, parse_attestations
from datahub_freshness_action.claims.decide.verdict import Verdict
from datahub_freshness_action.common.terms import NO_TERMS, Terms, Values

VERDICTS = "claims.verdicts"

_CONTRADICTED = Tag("claims_contradicted", "The data contradicts a description.", "#C62828")
_UNVERIFIED = Tag("claims_unverified", "No evidence supports something written here.", "#757575")
_VERIFIED = Tag("claims_verified", "The evidence supports every claim that was tried.", "#2E7D32")
# Worst first.
_OUTCOMES: dict[str, tuple[Tag, tuple[Verdict, ...]]] = {
    "contradicted": (_CONTRADICTED, ("CONTRADICTED",)),
    "unverified": (_UNVERIFIED, ("UNSUPPORTED", "UNVERIFIABLE")),
    "verified": (_VERIFIED, ("SUPPORTED",)),
}

VOCABULARY = Vocabulary(
    [tag for tag, _ in _OUTCOMES.values()],
    [
        *(
            Property(f"claims.{name}", f"Claims: {name}", f"How many are {name}.", "number")
            for name in _OUTCOMES
        ),
        Property(
            VERDICTS,
            "Claims: verdicts",
            "For each description that was tried: its verdict, a digest of its text, its column.",
            several=True,
        ),
    ],
)


def attestations_in(terms: Terms) -> list[Attestation]:
    return parse_attestations(terms.properties.get(VERDICTS, ()))


def terms_for(attestations: Collection[Attestation], counted: Iterable[Verdict]) -> Terms:
    """The worst of the `counted` verdicts gives the tag."""
    verdicts = Counter(counted)
    if not (verdicts or attestations):
        return NO_TERMS
    counts = {name: sum(verdicts[v] for v in of) for name, (_, of) in _OUTCOMES.items()}
    properties: dict[str, Values] = {f"claims.{name}": (float(n),) for name, n in counts.items()}
    if attestations:
        properties[VERDICTS] = tuple(sorted(map(str, attestations)))
    tags = [tag.name for name, (tag, _) in _OUTCOMES.items() if counts[name]]
    return Terms(frozenset(tags[:1]), properties)
