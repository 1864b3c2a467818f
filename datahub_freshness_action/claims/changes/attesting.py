"""Writes, on each dataset, the verdicts on what it says."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial

from datahub_freshness_action.catalog.read.entities import Entity, Selection
from datahub_freshness_action.catalog.write.readback import WRITTEN_ASPECTS, Edit, WriteFailure
from datahub_freshness_action.catalog.write.retry import Failures, retried_briefly
from datahub_freshness_action.claims.decide.attestation import (
    DESCRIPTION_ASPECTS,
    Attestation,
    attest,
    descriptions_in,
    digest_of,
    hidden_columns,
    ingested_descriptions,
)
from datahub_freshness_action.claims.decide.claim import Claim
from datahub_freshness_action.claims.decide.retrials import after_audit
from datahub_freshness_action.claims.decide.verdict import Trial, Verdict
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.claims.trial.judge import Statement
from datahub_freshness_action.claims.vocabulary import VOCABULARY, attestations_in, terms_for
from datahub_freshness_action.common.terms import Terms

_SELECTION: Selection = {"dataset": dict.fromkeys([*DESCRIPTION_ASPECTS, *WRITTEN_ASPECTS])}
_BY_PRECEDENCE: tuple[Verdict, ...] = ("CONTRADICTED", "UNSUPPORTED", "SUPPORTED", "UNVERIFIABLE")


def write_attestations(
    pipeline: ClaimsPipeline,
    tried: Mapping[str, Sequence[Attestation]],
    claims: Iterable[Claim] | None = None,
) -> Failures:
    """`tried` has, by dataset, the verdicts of an audit. They join those that are stored, and those
    of the `claims` that stand, which are read from the ledger unless they are given."""
    if pipeline.config.dry_run:
        return {}
    written: dict[str, list[Claim]] = {urn: [] for urn in tried}
    for claim in pipeline.ledger_for_reading.about(tried) if claims is None else claims:
        if claim.written_at:
            written[claim.slot.urn].append(claim)

    def attempt(urns: Iterable[str]) -> Failures:
        datasets = pipeline.catalog.reader.read(urns, _SELECTION).values()
        edits = [
            Edit(each, wanted)
            for each in datasets
            if each.is_live
            and (wanted := _wanted(each, tried[each.urn], written[each.urn]))
            != VOCABULARY.terms_in(each.aspects)
        ]
        results = pipeline.writer.write(edits)
        return {urn: each for urn, each in results.items() if isinstance(each, WriteFailure)}

    return retried_briefly(attempt(tried), attempt)


def note_audit(pipeline: ClaimsPipeline, tried: Mapping[Statement, Trial]) -> None:
    """Or the Action would put the ledger's older verdict back in the place of an audit's."""
    now = pipeline.clock()
    for claim in pipeline.ledger_for_reading.about({each.urn for each in tried}):
        if claim.stands and claim.value and claim.slot.kind == "description":
            trial = tried.get(Statement(claim.slot.urn, claim.slot.column, claim.value))
            if trial and trial.verdict != _verdict_on_whole(claim):
                pipeline.ledger.change(claim.id, partial(after_audit, trial=trial, now=now))


def attest_again(pipeline: ClaimsPipeline, urn: str, doubted: Collection[Attestation]) -> Failures:
    """The ledger has no verdict on a person's text, so one that is in doubt is tried again."""
    if not doubted:
        return {}
    texts = descriptions_in(pipeline.catalog.reader.read([urn], _SELECTION)[urn].aspects)
    standing = (
        c for c in pipeline.ledger.about([urn]) if c.stands and c.slot.kind == "description"
    )
    claimed = {each.slot.column for each in standing if each.value == texts.get(each.slot.column)}
    current = [each for each in doubted if each.digest == digest_of(texts.get(each.column, ""))]
    columns = {each.column for each in current} - claimed
    statements = [Statement(urn, column, texts[column]) for column in columns]
    tried = []
    for (_, column, text, *_), trial in zip(
        statements, pipeline.judge.try_each(statements), strict=True
    ):
        verdict: Verdict = "UNSUPPORTED"
        if isinstance(trial, Trial) and not (trial.is_outage or trial.is_out_of_scope):
            verdict = trial.verdict
        elif attest(column, text, "CONTRADICTED") in current:
            verdict = "CONTRADICTED"
        tried.append(attest(column, text, verdict))
    return write_attestations(pipeline, {urn: tried}) if tried else {}


def _wanted(dataset: Entity, tried: Sequence[Attestation], written: Sequence[Claim]) -> Terms:
    """An audit's verdict is the newest, and the ledger's outranks one that is merely stored."""
    descriptions = descriptions_in(dataset.aspects)
    stored = attestations_in(VOCABULARY.terms_in(dataset.aspects))
    standing = [each for each in written if each.stands and each.value]
    own = [
        attest(each.slot.column, each.value, _verdict_on_whole(each))
        for each in standing
        if each.slot.kind == "description"
    ]
    current = {
        each.column: each
        for each in (*stored, *own, *tried)
        if each.column in descriptions and digest_of(descriptions[each.column]) == each.digest
    }
    others = [_verdict(each) for each in standing if each.slot.kind != "description"]
    # A verdict on a dropped column is kept, since the column may come back.
    hidden = hidden_columns(dataset.urn, dataset.aspects)
    shown = [each.verdict for each in current.values() if each.column not in hidden]
    beneath = _contradictions_beneath(dataset, stored, written, descriptions)
    return terms_for([*current.values(), *beneath], [*shown, *others])


def _contradictions_beneath(
    dataset: Entity,
    stored: Sequence[Attestation],
    written: Sequence[Claim],
    shown: Mapping[str | None, str],
) -> set[Attestation]:
    """A false text is back as soon as the edit that hides it is removed or taken back."""
    if not any(each.verdict == "CONTRADICTED" for each in stored):
        return set()
    texts = [*ingested_descriptions(dataset.aspects).items()]
    edits = (each for each in written if each.slot.kind == "description" and not each.replaces)
    texts += [(each.slot.column, each.previous) for each in edits if each.status != "reverted"]
    hidden = {attest(c, text, "CONTRADICTED") for c, text in texts if text and text != shown.get(c)}
    return hidden.intersection(stored)


def _verdict_on_whole(claim: Claim) -> Verdict:
    """A true sentence does not vouch for the person's text that it was added to."""
    verdicts = {_verdict(claim), *([claim.kept_verdict or "UNSUPPORTED"] if claim.kept else [])}
    return next(each for each in _BY_PRECEDENCE if each in verdicts)


def _verdict(claim: Claim) -> Verdict:
    return "CONTRADICTED" if claim.fell_with else claim.trial.verdict
