"""The ledger's tables, on SQLite and PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from datahub_freshness_action.claims.decide.claim import (
    Citation,
    Claim,
    Logged,
    OwnWrite,
    Revert,
    Standing,
)
from datahub_freshness_action.claims.decide.slots import Slot
from datahub_freshness_action.claims.decide.verdict import Tested as Result
from datahub_freshness_action.claims.decide.verdict import Trial
from datahub_freshness_action.claims.ledger.store import Ledger
from datahub_freshness_action.claims.ledger.tables import SCHEMA
from datahub_freshness_action.storage.database import Storage

NOW = datetime(2026, 3, 2, tzinfo=UTC)


def claim(name, **fields):
    slot = Slot("urn:li:dataset:a", "description")
    return Claim(
        **{"id": name, "agent": "a", "slot": slot, "text": name, "value": name} | fields,
        made_at=NOW,
    )


@pytest.fixture
def ledger(history_url):
    with closing(Ledger(history_url, "claims", writable=True)) as ledger:
        yield ledger


def test_a_claim_comes_back_whole(ledger):
    whole = claim(
        "b",
        text="\0\ud800",
        cites=(Citation("a", True),),
        trial=Trial((Result("unique", "q", "unsettled", "e", is_outage=True),), ("x", "y")),
        revert=Revert([{"tag": "urn:li:tag:a"}], "a"),
        retried_at=(NOW,),
        logged=Logged(True, NOW, 1, (OwnWrite(2, 3, "b"),)),
        past=((NOW, Standing("SUPPORTED", False, NOW, None)),),
    ).falling(NOW)

    [_, added] = ledger.add([claim("a"), whole])

    assert ledger.by_id(["b"]) == {"b": added} == {"b": replace(whole, number=2)}
    assert ledger.built_on("a") == [added]
    assert ledger.due_urns(NOW) == [whole.slot.urn]


def test_reliability_follows_the_last_twenty_distinct_decided_claims(ledger):
    verdicts = ["CONTRADICTED"] * 10 + ["SUPPORTED"] * 15 + [None] * 5
    ledger.add(claim(str(n), counts_as=each) for n, each in enumerate(verdicts))
    ledger.add(claim(f"again {n}", text="24", counts_as="SUPPORTED") for n in range(9))

    assert ledger.reliability("a") == (15, 5)


def test_changes_from_several_threads_are_all_kept(ledger):
    ledger.add([claim("a")])

    def count_one(_):
        ledger.change("a", lambda each: replace(each, failed_retrials=each.failed_retrials + 1))
        return ledger.spend_probes("a", "urn", {"c": 1}, NOW.date(), limit=5)

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(count_one, range(12))) == 5
    assert ledger.by_id(["a"])["a"].failed_retrials == 12


def test_pipelines_that_share_a_database_do_not_see_each_other(ledger, history_url):
    ledger.add([claim("a", status="committed")])

    with closing(Ledger(history_url, "other", writable=False)) as other:
        assert (other.matching(), other.agents(), other.standing_urns()) == ([], {}, set())


def test_a_claim_is_found_by_its_other_evidence_only_while_it_stands(ledger):
    trial = Trial((Result("references", "q", "supported", "e"),), ("parent",))
    ledger.add([claim("a", trial=trial, status="held")])
    assert (ledger.resting_on("parent"), ledger.urns_among(["parent"])) == ([], set())

    standing = ledger.change("a", lambda each: each.committed(NOW))
    assert ledger.resting_on("parent") == ledger.resting_on(standing.slot.urn) == [standing]
    assert ledger.urns_among(["parent", "other"]) == {"parent"}

    ledger.change("a", lambda each: each.superseded(NOW))
    assert (ledger.resting_on("parent"), ledger.urns_among(["parent"])) == ([], set())


def test_the_migrations_make_the_tables_as_they_are_now(history_url, tmp_path):
    (tmp_path / "new folder").mkdir()
    storage = Storage(history_url, SCHEMA, writable=True)
    with closing(storage), storage.writing() as connection:
        SCHEMA.upgrade(connection)
        context = MigrationContext.configure(
            connection, opts={"version_table": SCHEMA.version_table}
        )
        assert compare_metadata(context, SCHEMA.tables) == []
