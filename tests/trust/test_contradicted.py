"""A description that `claims` found contradicted earns no points."""

import pytest

from datahub_freshness_action.catalog.write.readback import Edit
from datahub_freshness_action.claims.decide.attestation import attest
from datahub_freshness_action.claims.vocabulary import VOCABULARY, terms_for
from datahub_freshness_action.common.urns import dataset_urn

TEXT = "What it holds."


@pytest.fixture
def orders(trusting):
    return trusting.perfect("orders")


@pytest.fixture
def attested(trusting, orders):
    """Writes the terms of `claims`, given a verdict for the table or for its column."""
    pipeline = trusting.service()

    def write(table=None, column=None, text=TEXT):
        verdicts = {None: table, "loaded_at": column}
        attestations = [attest(name, text, each) for name, each in verdicts.items() if each]
        entity = pipeline.catalog.reader.read([orders], pipeline.selection)[orders]
        terms = terms_for(attestations, [each.verdict for each in attestations])
        pipeline.catalog.writer(VOCABULARY).write([Edit(entity, terms)])

    return write


def score(trusting):
    return trusting.audit()["datasets"][trusting.world.urn("orders")]["score"]


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        ({"table": "CONTRADICTED"}, 67.5),
        ({"column": "CONTRADICTED"}, 73.75),
        ({"table": "UNSUPPORTED", "column": "UNVERIFIABLE"}, 80),
        ({"table": "CONTRADICTED", "text": "What it said before."}, 80),
    ],
)
def test_only_the_very_text_that_was_contradicted_loses_its_points(
    trusting, attested, verdicts, expected
):
    attested(**verdicts)

    assert score(trusting) == expected


def test_explain_says_why_the_points_are_missing(trusting, orders, attested):
    attested(table="CONTRADICTED", column="CONTRADICTED")

    assert (
        "6.25 of 25  contradicted description, no documented field (1 contradicted), glossary term"
        in trusting.run("explain", orders).output
    )


@pytest.mark.parametrize(("text", "expected"), [(TEXT, 67.5), ("Something else.", 80)])
def test_a_siblings_copy_of_the_text_earns_nothing_either(trusting, attested, text, expected):
    model = trusting.dataset(dataset_urn("dbt", "orders"), age=None, tags=())
    trusting.hub.put(model, "datasetProperties", {"description": text})
    trusting.set_siblings(model, "orders")
    attested(table="CONTRADICTED")

    assert score(trusting) == expected


def test_the_action_follows_a_contradiction_and_no_other_verdict(trusting, hub, attested):
    running = trusting.start()

    def after(**verdicts):
        attested(**verdicts)
        hub.requests.clear()
        running.settle()
        return trusting.terms("orders")["score"], bool(hub.requests)

    assert after(table="SUPPORTED") == (80, False)
    assert after(table="CONTRADICTED") == (67.5, True)
    assert after(table="CONTRADICTED", column="UNVERIFIABLE") == (67.5, False)
    assert after(table="UNSUPPORTED") == (80, True)
