import pytest
from datahub.ingestion.graph.openapi import RelationshipDirection
from datahub.metadata.schema_classes import OperationClass

from datahub_freshness_action.common.urns import entity_id
from tests.contract.client import (
    assignment,
    criterion,
    incident,
    lineage,
    new_dataset,
    proposal,
    settles,
    tags,
    unique,
)
from tests.support.processes import eventually

AUDITED = {"title": "t", "description": "", "lastModified": {}}
FLOW = "urn:li:dataFlow:(airflow,contract,prod)"


def operation(time, **fields):
    return {"timestampMillis": time, "lastUpdatedTimestamp": 1, "operationType": "INSERT"} | fields


def test_datasets_are_found_by_property_and_by_its_value(client):
    prop = client.define()
    daily, hourly = (
        client.dataset(structuredProperties={"properties": [assignment(prop, value)]})
        for value in ("daily", "hourly")
    )
    client.dataset()
    field = f"structuredProperties.{entity_id(prop)}"

    settles(lambda: client.search(criterion(field, condition="EXISTS")), {daily, hourly})
    assert client.search(criterion(field, "daily")) == {daily}


def test_a_property_of_urns_is_found_by_its_presence_and_read_in_the_same_scroll(client):
    prop, value = client.define("urn"), client.dataset()
    urn = client.dataset(structuredProperties={"properties": [assignment(prop, value)]})
    has_it = criterion(f"structuredProperties.{entity_id(prop)}", condition="EXISTS")
    settles(lambda: client.search(has_it), {urn})

    page = client.graph.scroll_entities(
        entity_names=["dataset"], aspects=["structuredProperties"], filter=[{"and": [has_it]}]
    )

    properties, _ = page.entities[urn]["structuredProperties"]
    assert properties.properties[0].values == [value]


def test_criteria_are_an_and_and_clauses_are_an_or(client):
    tag, domain = unique(), unique("urn:li:domain:")
    mysql = client.dataset("mysql", globalTags=tags(tag))
    postgres = client.dataset(globalTags=tags(tag))
    in_domain = client.dataset(domains={"domains": [domain]})
    tagged = criterion("tags", f"urn:li:tag:{tag}")
    either = [{"and": [tagged]}, {"and": [criterion("domains", domain)]}]
    on_mysql = criterion("platform", "urn:li:dataPlatform:mysql")

    settles(lambda: client.search(filter=either), {mysql, postgres, in_domain})
    assert client.search(tagged, on_mysql) == {mysql}
    assert client.search(tagged, on_mysql | {"negated": True}) == {postgres}


def test_a_text_query_finds_a_dataset_by_name(client):
    name = unique()
    urn = client.dataset(datasetProperties={"name": name})
    client.dataset()

    settles(lambda: client.search(query=name), {urn})


def test_words_may_be_in_different_fields_only_if_an_operator_joins_them(client):
    name, text, other = unique(), unique(), unique()
    urn = client.dataset(
        datasetProperties={"name": name}, editableDatasetProperties={"description": text}
    )

    settles(lambda: client.search(query=f"{name} AND {text}"), {urn})
    assert client.search(query=f"{name} {text}") == set()
    assert client.search(query=f"{name} AND {other}") == set()
    assert client.search(query=f"({name} AND {text}) OR ({other} AND {text})") == {urn}


def test_a_dataset_leaves_the_results_when_it_is_untagged_or_deleted(client):
    tag = unique()
    kept, untagged, soft, hard = urns = [client.dataset(globalTags=tags(tag)) for _ in range(4)]
    tagged = criterion("tags", f"urn:li:tag:{tag}")
    settles(lambda: client.search(tagged), set(urns))

    client.put(untagged, "globalTags", tags())
    client.graph.soft_delete_entity(soft)
    client.graph.hard_delete_entity(hard)

    settles(lambda: client.search(tagged), {kept})
    assert client.search(tagged, include_soft_delete=True) == {kept, soft}


def test_a_full_page_has_a_cursor_even_when_it_shows_nothing_or_is_the_last(client):
    tag = unique()
    urns = {client.dataset(globalTags=tags(tag)) for _ in range(4)}
    tagged = criterion("tags", f"urn:li:tag:{tag}")
    settles(lambda: client.search(tagged), urns)

    def walk(aspect_name):
        options = {"entity_names": ["dataset"], "filter": [{"and": [tagged]}], "count": 2}
        pages = [client.graph.scroll_entities(aspects=[aspect_name], **options)]
        while cursor := pages[-1].scroll_id:
            pages += [
                client.graph.scroll_entities(aspects=[aspect_name], scroll_id=cursor, **options)
            ]
        return [(len(page.entities), page.total_count) for page in pages]

    assert walk("datasetKey") == [(2, 4), (2, 4), (0, 4)]
    assert walk("ownership") == [(0, 4)] * 3


def test_lineage_is_found_from_either_end_and_a_direction_swaps_the_ends(client):
    absent_parent = new_dataset()
    child = client.dataset(upstreamLineage=lineage(absent_parent))
    edge = {(child, absent_parent)}

    settles(lambda: client.edges("DownstreamOf", destination_urns=[absent_parent]), edge)
    assert client.edges("DownstreamOf", source_urns=[child]) == edge
    incoming = RelationshipDirection.INCOMING
    assert client.edges("DownstreamOf", destination_urns=[child], direction=incoming) == edge


def test_an_edge_outlives_a_soft_delete_but_not_a_hard_delete_or_a_new_lineage(client):
    soft, hard, replaced = parents = [client.dataset() for _ in range(3)]
    child = client.dataset(upstreamLineage=lineage(*parents))

    def edges():
        return client.edges("DownstreamOf", destination_urns=parents)

    settles(edges, {(child, soft), (child, hard), (child, replaced)})
    client.put(child, "upstreamLineage", lineage(soft, hard))
    settles(edges, {(child, soft), (child, hard)})
    client.graph.soft_delete_entity(soft)
    client.graph.hard_delete_entity(hard)

    settles(edges, {(child, soft)})
    assert len(client.get(child, "upstreamLineage")["upstreams"]) == 2


def job(**fields):
    aspect = {"inputDatasets": [], "outputDatasets": []} | fields
    return f"urn:li:dataJob:({FLOW},{unique()})", "dataJobInputOutput", aspect


def chart(**fields):
    return f"urn:li:chart:(looker,{unique()})", "chartInfo", AUDITED | fields


def dashboard(**fields):
    return f"urn:li:dashboard:(looker,{unique()})", "dashboardInfo", AUDITED | fields


def assertion(**fields):
    return unique("urn:li:assertion:"), "assertionInfo", {"type": "CUSTOM"} | fields


@pytest.mark.parametrize(
    ("relationship", "pointing_at"),
    [
        ("Consumes", lambda urn: job(inputDatasets=[urn])),
        ("Consumes", lambda urn: job(inputDatasetEdges=[{"destinationUrn": urn}])),
        ("Produces", lambda urn: job(outputDatasets=[urn])),
        ("Produces", lambda urn: job(outputDatasetEdges=[{"destinationUrn": urn}])),
        ("Consumes", lambda urn: chart(inputs=[{"string": urn}])),
        ("Consumes", lambda urn: dashboard(datasetEdges=[{"destinationUrn": urn}])),
        ("Asserts", lambda urn: assertion(customAssertion={"type": "Freshness", "entity": urn})),
        (
            "SiblingOf",
            lambda urn: (new_dataset(), "siblings", {"siblings": [urn], "primary": True}),
        ),
        (
            "IncidentOn",
            lambda urn: (unique("urn:li:incident:"), "incidentInfo", incident("ACTIVE", urn)),
        ),
    ],
)
def test_whatever_points_at_a_dataset_is_found_from_it(client, relationship, pointing_at):
    urn = client.dataset()
    source, aspect_name, value = pointing_at(urn)
    client.put(source, aspect_name, value)

    settles(lambda: client.edges(relationship, destination_urns=[urn]), {(source, urn)})
    assert client.edges("DownstreamOf", destination_urns=[urn]) == set()


def test_timeseries_values_come_newest_first_and_a_repeat_overwrites(client):
    urn = client.dataset()
    for time, rows in [(2000, 1), (1000, 2), (2000, 3)]:
        client.put(urn, "operation", operation(time, numAffectedRows=rows))

    def history():
        values = client.graph.get_timeseries_values(urn, OperationClass, {"or": []})
        return [value.numAffectedRows for value in values]

    settles(history, [3, 2])
    assert client.get(urn, "operation")["numAffectedRows"] == 3


def test_a_timeseries_value_survives_the_failure_of_its_request(client):
    urn = client.dataset()

    client.refusal(
        proposal(urn, "operation", operation(1000)),
        proposal(urn, "globalTags", tags("a"), headers={"If-Version-Match": "7"}),
    )

    assert eventually(lambda: client.get(urn, "operation"), 90)["timestampMillis"] == 1000


def test_a_run_is_found_from_the_dataset_that_it_wrote_and_read_with_its_last_event(client):
    read, written, run = client.dataset(), client.dataset(), unique("urn:li:dataProcessInstance:")
    relationships = {"parentTemplate": written, "upstreamInstances": []}
    client.put(run, "dataProcessInstanceInput", {"inputs": [read]})
    client.put(run, "dataProcessInstanceOutput", {"outputs": [written]})
    client.put(run, "dataProcessInstanceRelationships", relationships)
    for time, status in enumerate(("STARTED", "COMPLETE"), start=1):
        client.put(run, "dataProcessInstanceRunEvent", {"timestampMillis": time, "status": status})

    settles(lambda: client.edges("Consumes", destination_urns=[read]), {(run, read)})
    settles(lambda: client.edges("Produces", destination_urns=[written]), {(run, written)})
    settles(lambda: client.edges("InstanceOf", destination_urns=[written]), {(run, written)})
    settles(
        lambda: (client.get(run, "dataProcessInstanceRunEvent") or {}).get("status"), "COMPLETE"
    )
