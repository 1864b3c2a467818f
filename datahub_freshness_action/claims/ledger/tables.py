"""The ledger's tables as they are now, and how a claim becomes a row.

A claim is kept whole as JSON, and its columns repeat only what queries select by. A new field of
`Claim` needs a default. Any other change needs a migration and a new `revision`.
"""

import json
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Boolean, Column, Date, Double, Index, Integer, MetaData, Table, Text

from datahub_freshness_action.claims.decide.claim import (
    Citation,
    Claim,
    Logged,
    OwnWrite,
    Revert,
    Standing,
)
from datahub_freshness_action.claims.decide.slots import Slot
from datahub_freshness_action.claims.decide.verdict import Tested, Trial, Verdict
from datahub_freshness_action.storage.database import Schema

metadata = MetaData()
SCHEMA = Schema(
    name="claims ledger",
    url_key="history_url",
    migrating_command="claims proxy",
    tables=metadata,
    migrations=Path(__file__).with_name("migrations"),
    revision="0001",
    version_table="datahub_claims_version",
    lock=b"dh-claim",
)

FALSIFIED = "!"
_INSTANTS = ("made_at", "written_at", "ended_at", "fell_at", "due_at")


def _table(name: str, *columns: Column[Any]) -> Table:
    pipeline = Column("pipeline", Text, primary_key=True)
    return Table(f"datahub_claims_{name}", metadata, pipeline, *columns)


claims = _table(
    "claims",
    Column("id", Text, primary_key=True),
    Column("number", Integer, nullable=False),
    Column("urn", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("made_at", Double, nullable=False),
    Column("status", Text),
    Column("counts_as", Text),
    Column("gist", Text, nullable=False),
    Column("in_review", Boolean, nullable=False),
    Column("is_unannounced", Boolean, nullable=False),
    Column("due_at", Double),
    Column("body", Text, nullable=False),
)
for _column in ("number", "urn", "agent", "due_at", "is_unannounced"):
    Index(f"datahub_claims_by_{_column}", claims.c.pipeline, claims.c[_column])

citations = _table(
    "citations", Column("cited", Text, primary_key=True), Column("citing", Text, primary_key=True)
)

# The datasets beside its own whose changes have a claim tried again.
watches = _table(
    "watches", Column("urn", Text, primary_key=True), Column("claim", Text, primary_key=True)
)

probes = _table(
    "probes",
    Column("day", Date, primary_key=True),
    # A digest of the agent, the dataset and the column.
    Column("subject", Text, primary_key=True),
    Column("spent", Integer, nullable=False),
)


def claim_row(claim: Claim) -> dict[str, Any]:
    return {
        "id": claim.id,
        "number": claim.number,
        "urn": claim.slot.urn,
        "agent": claim.agent,
        "made_at": claim.made_at.timestamp(),
        "status": claim.status,
        "counts_as": claim.counts_as,
        # So that no repeat can take the place of a reviewer's ruling.
        "gist": claim.gist + FALSIFIED if claim.trial.was_falsified else claim.gist,
        "in_review": claim.review is not None,
        "is_unannounced": claim.review not in (None, claim.announced),
        "due_at": claim.due_at.timestamp() if claim.due_at else None,
        "body": json.dumps(asdict(claim), default=datetime.isoformat),
    }


def claim_from(body: str) -> Claim:
    fields = json.loads(body)
    stands = fields["status"] in ("committed", "drifted")
    fields |= {name: _instant(fields[name]) for name in _INSTANTS}
    fields |= {
        "slot": Slot(*fields["slot"]),
        "cites": tuple(Citation(*each) for each in fields["cites"]),
        "trial": _trial_from(fields["trial"]),
        "retried_at": tuple(map(datetime.fromisoformat, fields["retried_at"])),
        "revert": fields["revert"] and Revert(*fields["revert"]),
        "logged": _logged_from(*fields.get("logged", Logged(is_in_slot=stands))),
        "past": tuple((_instant(t), _standing_from(*s)) for t, s in fields.get("past", ())),
    }
    return Claim(**fields)


def _logged_from(is_in_slot: bool, at: str | None, version: int, awaited: list[Any]) -> Logged:
    return Logged(is_in_slot, _instant(at), version, tuple(OwnWrite(*each) for each in awaited))


def _standing_from(verdict: Verdict, is_hearsay: bool, *instants: str | None) -> Standing:
    return Standing(verdict, is_hearsay, *map(_instant, instants))


def _instant(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


def _trial_from(fields: dict[str, Any]) -> Trial:
    propositions = tuple(Tested(**each) for each in fields["propositions"])
    return Trial(propositions, tuple(fields["rests_on"]))
