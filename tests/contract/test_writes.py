import pytest
import requests
from datahub.metadata.schema_classes import StatusClass, SystemMetadataClass

from datahub_freshness_action.common.urns import dataset_urn
from tests.contract.client import LIVE, Client, new_dataset, proposal, tags, unique


def at_version(version):
    return {"If-Version-Match": str(version)}


def test_a_write_is_readable_at_once_by_every_primary_read(client):
    urn = client.dataset(globalTags=tags("a"))

    assert client.get(urn, "globalTags") == tags("a")
    assert client.graph.get_aspect(urn, StatusClass).removed is False
    assert client.graph.exists(urn)


def test_a_name_outside_ascii_addresses_the_same_entity_in_writes_and_reads(client):
    urn = dataset_urn("s3", unique("café/注文 +%."))
    client.put(urn, "status", LIVE)

    assert client.graph.exists(urn)
    assert client.get(urn, "status") == LIVE


def test_a_batched_read_leaves_out_absent_entities_and_aspects(client):
    urn, absent = client.dataset(), new_dataset()

    found = client.graph.get_entities("dataset", [urn, absent], ["datasetKey", "globalTags"])

    assert {urn: set(aspects) for urn, aspects in found.items()} == {urn: {"datasetKey"}}
    assert not client.graph.exists(absent)


def test_asking_only_for_unknown_aspects_fetches_all_of_them(client):
    urn = client.dataset(globalTags=tags("a"))

    assert "globalTags" in client.graph.get_entities("dataset", [urn], ["noSuchAspect"])[urn]


@pytest.mark.parametrize(
    ("aspect_name", "value"),
    [("noSuchAspect", {}), ("globalTags", {"tags": [{}]}), ("status", {"removed": "yes"})],
)
def test_one_invalid_item_rejects_the_whole_request(client, aspect_name, value):
    urn = new_dataset()

    status, _ = client.refusal(
        proposal(urn, "globalTags", tags("a")), proposal(urn, aspect_name, value)
    )

    assert status == 422
    assert not client.graph.exists(urn)


def test_an_item_with_an_overlong_urn_is_dropped_and_the_request_still_succeeds(client):
    good, bad = new_dataset(), dataset_urn("postgres", unique("x" * 512))

    client.emit(proposal(bad, "status", LIVE), proposal(good, "status", LIVE))

    assert set(client.graph.get_entities("dataset", [good, bad], ["status"])) == {good}


def test_the_version_rises_only_with_the_content_and_unknown_fields_are_not_content(client):
    urn = client.dataset(globalTags=tags("a"))
    client.put(urn, "globalTags", tags("a") | {"noSuchField": 1})
    assert client.metadata(urn, "globalTags").version == "1"

    client.put(urn, "globalTags", tags("b"))
    assert client.metadata(urn, "globalTags").version == "2"


def test_a_stale_version_fails_the_whole_request_and_the_current_one_passes(client):
    urn = client.dataset(globalTags=tags("a"))
    client.put(urn, "globalTags", tags("b"), headers=at_version(1))

    status, message = client.refusal(
        proposal(urn, "status", {"removed": True}),
        proposal(urn, "globalTags", tags("c"), headers=at_version(1)),
    )

    assert status == 422
    assert "Expected version 1, actual version 2" in message
    assert (client.get(urn, "globalTags"), client.get(urn, "status")) == (tags("b"), LIVE)


def test_even_a_conditional_write_revives_a_hard_deleted_dataset_as_a_ghost(client):
    urn = client.dataset(globalTags=tags("a"))
    client.graph.hard_delete_entity(urn)
    assert not client.graph.exists(urn)

    client.put(urn, "globalTags", tags("b"), headers=at_version(-1))

    aspects = set(client.graph.get_entities("dataset", [urn])[urn])
    assert {"datasetKey", "browsePathsV2", "dataPlatformInstance", "globalTags"} <= aspects
    assert "status" not in aspects


def test_a_condition_on_the_key_aspect_is_ignored(client):
    urn = client.dataset()
    key = client.get(urn, "datasetKey")
    client.graph.hard_delete_entity(urn)

    client.put(urn, "datasetKey", key, headers=at_version(1))

    assert client.graph.exists(urn)


@pytest.mark.parametrize(
    ("aspect_name", "body", "change_type"),
    [
        ("globalTags", [{"op": "remove", "path": "/tags/urn:li:tag:b"}], "PATCH"),
        ("dataPlatformInstance", {"platform": "urn:li:dataPlatform:postgres"}, "UPSERT"),
    ],
)
def test_a_condition_on_an_aspect_that_existed_keeps_a_dataset_deleted(
    client, aspect_name, body, change_type
):
    urn = client.dataset(globalTags=tags("a"))
    guarded = [
        proposal(urn, "status", LIVE),
        proposal(urn, aspect_name, body, change_type, headers=at_version(1)),
    ]
    client.emit(*guarded)
    client.graph.hard_delete_entity(urn)

    assert "Expected version 1, actual version -1" in client.refusal(*guarded)[1]
    assert not client.graph.exists(urn)


def test_an_equal_write_takes_the_run_and_the_time_that_it_brings(client):
    urn = client.dataset()

    client.put(urn, "status", LIVE, systemMetadata=SystemMetadataClass(lastObserved=5, runId="r"))

    stored = client.metadata(urn, "status")
    assert (stored.lastObserved, stored.runId, stored.version) == (5, "r", "1")


def test_a_soft_deleted_dataset_exists_takes_writes_and_stays_removed(client):
    urn = client.dataset()
    client.graph.soft_delete_entity(urn)

    client.put(urn, "globalTags", tags("a"))

    assert client.graph.exists(urn)
    assert client.get(urn, "status") == {"removed": True}


@pytest.mark.parametrize("change_type", ["CREATE", "CREATE_ENTITY"])
def test_creating_what_exists_fails_unless_if_none_match_drops_it(client, change_type):
    urn, other = client.dataset(globalTags=tags("a")), new_dataset()
    assert client.refusal(proposal(urn, "globalTags", tags("b"), change_type))[0] == 422

    client.emit(
        *(
            proposal(each, "globalTags", tags("b"), change_type, headers={"If-None-Match": "*"})
            for each in (urn, other)
        )
    )

    assert [client.get(each, "globalTags") for each in (urn, other)] == [tags("a"), tags("b")]


def test_stored_metadata_has_the_first_writers_properties_and_the_latest_run(client):
    urn = new_dataset()
    for run in ("first", "second"):
        metadata = SystemMetadataClass(lastObserved=1, runId=run, properties={"writer": run})
        client.put(urn, "globalTags", tags(run), systemMetadata=metadata)

    stored = client.metadata(urn, "globalTags")

    assert (stored.runId, stored.lastRunId) == ("second", "first")
    assert stored.properties["writer"] == "first"


def test_attaching_a_tag_does_not_create_it(client):
    name = unique()
    client.dataset(globalTags=tags(name))

    assert not client.graph.exists(f"urn:li:tag:{name}")


def test_a_platform_resource_keeps_a_document(client):
    urn = unique("urn:li:platformResource:")
    blob = {"blob": '{"sent": 1}', "contentType": "JSON"}

    client.put(urn, "platformResourceInfo", {"resourceType": "t", "primaryKey": "k", "value": blob})

    assert client.get(urn, "platformResourceInfo")["value"] == blob


def test_a_wrong_token_passes_the_connection_test_and_fails_the_first_read(gms):
    url, token = gms
    if not token:
        pytest.skip("this server takes no token")
    stranger = Client(url, "wrong")
    stranger.graph.test_connection()

    with pytest.raises(requests.HTTPError, match="401"):
        stranger.get(new_dataset(), "status")


def test_a_users_key_aspect_is_not_named_after_its_entity_type(client):
    user = unique("urn:li:corpuser:")

    client.put(user, "corpUserInfo", {"active": True})

    assert client.get(user, "corpUserKey") == {"username": user.rpartition(":")[2]}


def test_a_batched_read_finds_a_replaced_version_by_its_number(client):
    urn = client.dataset(globalTags=tags("a"))
    client.put(urn, "globalTags", tags("b"))
    client.put(urn, "globalTags", tags("c"))

    def version(number):
        answer = client.graph.session.post(
            f"{client.graph.config.server}/openapi/v3/entity/dataset/batchGet",
            json=[{"urn": urn, "globalTags": {"headers": at_version(number)}}],
        )
        return [each["globalTags"]["value"] for each in answer.json()]

    assert list(map(version, range(4))) == [[tags("c")], [tags("a")], [tags("b")], []]
