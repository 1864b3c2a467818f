"""When a claim is tried again, and what follows from the new verdict."""

from dataclasses import replace
from datetime import datetime, time, timedelta

from datahub_freshness_action.claims.decide.admission import OUTAGE, UNSETTLED
from datahub_freshness_action.claims.decide.claim import Claim, decided
from datahub_freshness_action.claims.decide.refuting.evidence import Judgment
from datahub_freshness_action.claims.decide.refuting.rulings import OVER_RATION, UNLISTED_COLUMN
from datahub_freshness_action.claims.decide.slots import related_assets
from datahub_freshness_action.claims.decide.verdict import Tested, Trial
from datahub_freshness_action.common.backoff import back_off
from datahub_freshness_action.common.urns import entity_type

SOONEST_RETRIAL = timedelta(seconds=30)
_HOUR = timedelta(hours=1)
# A trial can read a whole table, and some tables report a load every few seconds.
_MOST_IN_AN_HOUR = 4
_FAILURES_TO_DRIFT = 2
_DRIFTED = "It was supported, and has failed twice since. The data may be what is wrong."
_AUDITED = "An audit has found that the evidence contradicts it."
# A claim can fall because it was tried in the middle of a load, or just before its schema came.
_SECOND_CHANCE = timedelta(days=1)
_FITS_NOW = (
    "It was taken back, but it fits the evidence that came soon after. "
    "`restore` brings it back, and `reject` leaves it out."
)
_NEEDS_A_REVIEWER = (
    "It changed a cadence or a clock past the proxy, so it was taken back. "
    "`restore` brings it back, and `reject` leaves it out."
)
_UNREAD = "it can no longer be checked. A column that it is about may have been renamed or dropped"


def watched_datasets(claim: Claim) -> set[str]:
    """Those beside its own whose changes have it tried again."""
    if not (_follows_the_data(claim) or _fell_by_its_trial(claim)):
        return set()
    related = related_assets(claim.slot, claim.value)
    return {*claim.trial.rests_on, *(urn for urn in related if entity_type(urn) == "dataset")}


def after_new_data(claim: Claim, now: datetime) -> Claim:
    is_watched = _follows_the_data(claim) or _has_second_chance(claim, now)
    if not is_watched or claim.task not in (None, "retrial"):
        return claim
    return claim.with_task("retrial", _when_rested(claim, now))


def after_audit(claim: Claim, trial: Trial, now: datetime) -> Claim:
    """An audit's `trial` of its whole description gave another verdict. That reverts nothing."""
    if claim.kept:
        # No retrial will try an addition that cannot drift, so the audit's word must be kept.
        is_final = trial.verdict == "CONTRADICTED" and not _can_drift(claim)
        claim = claim.with_kept_verdict(trial.verdict if is_final else None)
        claim = replace(claim, due_at=claim.due_at or now)
    elif not (_can_drift(claim) or claim.task):
        reason = _AUDITED if trial.verdict == "CONTRADICTED" else ""
        review = (claim.review or "").replace(_AUDITED, UNSETTLED)
        review = review if trial.verdict == "UNSUPPORTED" else review.replace(UNSETTLED, reason)
        return replace(claim, trial=trial, review=review.strip() or None)
    return after_new_data(claim, now)


def after_retrial(claim: Claim, trial: Trial, now: datetime) -> Claim:
    if claim.task != "retrial":
        return claim
    if claim.status == "reverted" and not _has_second_chance(claim, now):
        return claim.with_task(None, now)
    retried_at = (*claim.retried_at, now)[-_MOST_IN_AN_HOUR:]
    if trial.is_outage and any(each.was_scanned for each in trial.propositions):
        claim = replace(claim, retried_at=retried_at)
        wait = back_off(now - retried_at[0], SOONEST_RETRIAL, _HOUR)
        return claim.with_task("retrial", max(now + wait, _when_rested(claim, now)))
    if trial.is_outage or (_is_half_read(trial, claim.trial) and _can_drift(claim)):
        waited = now - (claim.retried_at[-1] if claim.retried_at else claim.made_at)
        return claim.with_task("retrial", now + back_off(waited, SOONEST_RETRIAL, _HOUR))
    if is_untried(claim.trial) and is_over_ration(trial):
        return claim.with_task("retrial", _next_day(now))
    claim = replace(claim, retried_at=retried_at).with_task(None, now)
    if trial.lacks_rows_of(claim.trial) and not claim.trial.is_outage:
        return claim
    if claim.status == "reverted":
        return _after_second_chance(claim, trial)
    if is_untried(claim.trial) and claim.status != "drifted" and not _may_recover(claim):
        return _after_first_trial(claim, trial, now)
    return _after_drift(claim, trial, now)


def after_noting(claim: Claim, now: datetime, *, is_protected: bool) -> Claim:
    """What the trial of a write past the proxy leads to."""
    if claim.trial.verdict == "CONTRADICTED":
        return claim.falling(now)
    if is_protected:
        # While it waited for a reviewer, a longer cadence would open the gate for stale data.
        return replace(claim.falling(now), review=_NEEDS_A_REVIEWER)
    if claim.trial.is_outage:
        return claim.with_task("retrial", now + SOONEST_RETRIAL)
    return claim.with_task("retrial", _next_day(now)) if is_over_ration(claim.trial) else claim


def is_untried(trial: Trial) -> bool:
    """Something that passes has kept it from its evidence."""
    return trial.is_outage or is_over_ration(trial) or _awaits_its_column(trial)


def is_over_ration(trial: Trial) -> bool:
    return _is_unsettled_by(OVER_RATION, trial)


def after_reinstating(claim: Claim, now: datetime) -> Claim:
    """A revert has put its value back. One that had drifted has not recovered by that."""
    claim = claim.committed(now)
    if claim.fell_with:
        # It fell meanwhile, in another process that found it superseded.
        return claim.falling(now)
    if is_untried(claim.trial) and not (claim.failed_retrials or claim.was_approved):
        return claim.with_task("retrial", now)
    # The data may have changed while it was out of the catalog.
    is_drifted = claim.failed_retrials >= _FAILURES_TO_DRIFT
    return after_new_data(_drifted(claim) if is_drifted else claim, now)


def after_writing(claim: Claim, now: datetime) -> Claim:
    """The catalog holds its value, so an offer to restore it has been taken up."""
    review = None if claim.review in (_FITS_NOW, _NEEDS_A_REVIEWER) else claim.review
    if claim.status == "held" and claim.added_labels:
        # A held save is written by us, without its labels.
        claim = replace(claim, details={**(claim.details or {}), "added_labels": []})
    return replace(claim, review=review).committed(now)


def _when_rested(claim: Claim, now: datetime) -> datetime:
    is_rested = len(claim.retried_at) < _MOST_IN_AN_HOUR or claim.retried_at[0] > now
    return now if is_rested else max(now, claim.retried_at[0] + _HOUR)


def _fell_by_its_trial(claim: Claim) -> bool:
    """No reviewer has ruled on it. A claim that drifted does not count as contradicted."""
    is_ruled_on = claim.was_approved or claim.trial.was_falsified
    is_reverted = claim.status == "reverted" and claim.fell_with == claim.id
    return (
        is_reverted and claim.counts_as == claim.trial.verdict == "CONTRADICTED" and not is_ruled_on
    )


def _has_second_chance(claim: Claim, now: datetime) -> bool:
    is_recent = claim.fell_at is not None and now < claim.fell_at + _SECOND_CHANCE
    return is_recent and _fell_by_its_trial(claim)


def _after_second_chance(claim: Claim, trial: Trial) -> Claim:
    """Only a reviewer undoes a revert or clears its agent, who may have supplied the evidence."""
    if not _has_passed(trial, claim.trial):
        return claim
    return replace(claim, trial=trial, review=_FITS_NOW)


def _is_half_read(trial: Trial, earlier: Trial) -> bool:
    """The model gave no answer, and the rules do not make up for it."""
    is_whole = trial.verdict == "SUPPORTED" and len(trial.propositions) >= len(earlier.propositions)
    return trial.lacks_model and trial.verdict != "CONTRADICTED" and not is_whole


def _has_passed(trial: Trial, earlier: Trial) -> bool:
    """A text that only names a column reads as prose once the catalog lists that column."""
    only_named = all(each.kind == "column_exists" for each in earlier.propositions)
    return trial.verdict == "SUPPORTED" or (trial.verdict == "UNVERIFIABLE" and only_named)


def _can_drift(claim: Claim) -> bool:
    return claim.stands and (claim.trial.verdict == "SUPPORTED" or claim.status == "drifted")


def _follows_the_data(claim: Claim) -> bool:
    is_open = claim.status == "held" or (claim.status == "committed" and not claim.was_approved)
    return _can_drift(claim) or _may_recover(claim) or (is_open and _awaits_its_column(claim.trial))


def _may_recover(claim: Claim) -> bool:
    """It had drifted, and a reviewer has let it stand."""
    has_failed = claim.trial.verdict in ("CONTRADICTED", "UNSUPPORTED")
    is_let_stand = claim.status == "committed" and claim.was_approved
    return is_let_stand and has_failed and claim.has_drifted


def _awaits_its_column(trial: Trial) -> bool:
    return _is_unsettled_by(UNLISTED_COLUMN, trial)


def _is_unsettled_by(ruling: Judgment, trial: Trial) -> bool:
    has_it = any(each.evidence == ruling.evidence for each in trial.propositions)
    return has_it and trial.verdict == "UNSUPPORTED"


def _next_day(now: datetime) -> datetime:
    """It brings a new ration."""
    return datetime.combine(now.date() + timedelta(days=1), time(), now.tzinfo)


def _after_first_trial(claim: Claim, trial: Trial, now: datetime) -> Claim:
    """Any other reason for its review stays."""
    unsettled = UNSETTLED if trial.verdict == "UNSUPPORTED" else ""
    was = OUTAGE if claim.trial.is_outage else UNSETTLED
    review = (claim.review or "").replace(was, unsettled).strip() or None
    claim = replace(claim, trial=trial, counts_as=decided(trial), review=review)
    # An audit's word on the whole text was kept for want of this trial.
    claim = claim.with_kept_verdict(None) if claim.kept_verdict else claim
    if trial.verdict == "CONTRADICTED":
        return claim.falling(now) if claim.stands else replace(claim, status="blocked", review=None)
    if claim.stands or review:
        return claim
    if claim.may_commit_itself:
        return claim.with_task("write", now)
    return replace(claim, review="The evidence now allows it. Approve it to have it written.")


def _after_drift(claim: Claim, trial: Trial, now: datetime) -> Claim:
    if (
        trial.verdict == "UNVERIFIABLE"
        and (_can_drift(claim) or _may_recover(claim))
        and not _has_passed(trial, claim.trial)
    ):
        # Reading depends on the columns. A text that is no longer read has not passed.
        lost = Tested("unread", claim.trial.propositions[0].quote, "unsettled", _UNREAD, 0)
        trial = replace(trial, propositions=(lost,))
    if trial.verdict in ("SUPPORTED", "UNVERIFIABLE"):
        recovered = replace(claim, trial=trial, failed_retrials=0)
        review = (claim.review or "").replace(_DRIFTED, "").strip() or None
        is_drifted = claim.status == "drifted"
        return replace(recovered, status="committed", review=review) if is_drifted else recovered
    if _may_recover(claim):
        return claim
    claim = replace(claim, failed_retrials=claim.failed_retrials + 1)
    if claim.failed_retrials < _FAILURES_TO_DRIFT:
        # One failure may be a load that was caught half-way.
        return claim.with_task("retrial", now + 2 * SOONEST_RETRIAL)
    # A table that this trial did not find may come back.
    rests_on = tuple(sorted({*claim.trial.rests_on, *trial.rests_on}))
    return _drifted(replace(claim, trial=replace(trial, rests_on=rests_on)))


def _drifted(claim: Claim) -> Claim:
    """Any other reason for its review stays. A drift that follows a recovery is news again."""
    others = (claim.review or "").replace(_DRIFTED, "").strip()
    claim = claim if claim.status == "drifted" else replace(claim, announced=None)
    return replace(claim, status="drifted", has_drifted=True, review=f"{others} {_DRIFTED}".strip())
