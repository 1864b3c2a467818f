import pytest

from datahub_freshness_action.common.errors import ConfigError
from datahub_freshness_action.common.redaction import scrub
from datahub_freshness_action.common.settings import parse_settings
from datahub_freshness_action.common.urns import dataset_urn
from datahub_freshness_action.freshness.config import FreshnessConfig
from datahub_freshness_action.notify.messages import Audience
from datahub_freshness_action.notify.routes import Route, routes_for

ORDERS = Audience(
    datasets=frozenset({dataset_urn("postgres", "shop.public.orders")}),
    owners=frozenset({"urn:li:corpGroup:payments"}),
    domains=frozenset({"urn:li:domain:sales"}),
    tags=frozenset({"urn:li:tag:tier1"}),
)


@pytest.fixture
def route(receiver):
    return lambda **keys: Route(**{"type": "webhook", "url": receiver.url} | keys)


@pytest.mark.parametrize(
    ("filters", "fits"),
    [
        ({}, True),
        ({"owners": "payments"}, True),
        ({"owners": ["growth", "urn:li:corpGroup:payments"]}, True),
        ({"owners": "urn:li:corpuser:payments"}, False),
        ({"domains": "sales", "tags": "tier1"}, True),
        ({"domains": "sales", "tags": "tier2"}, False),
        ({"datasets": "postgres:shop.*"}, True),
        ({"datasets": "orders"}, False),
    ],
)
def test_a_route_needs_one_fitting_entry_in_each_of_its_filters(route, filters, fits):
    assert bool(routes_for([route(**filters)], ORDERS)) is fits


def test_the_fallback_gets_what_no_filter_claims(route):
    routes = [route(name="all"), route(name="sales", domains="sales")]
    routes.append(route(name="rest", fallback=True))

    assert [each.key for each in routes_for(routes, ORDERS)] == ["all", "sales"]
    assert [each.key for each in routes_for(routes, Audience())] == ["all", "rest"]


def test_two_entries_for_one_receiver_give_it_one_message(route):
    assert len(routes_for([route(tags="tier1"), route(domains="sales")], ORDERS)) == 1


def test_no_part_of_a_url_that_grants_access_is_shown(route, receiver):
    token = receiver.url[-24:]
    signed = route(url=f"{receiver.url}?key=k{token}", secret=f"s{token}")

    shown = scrub(f"{signed.url} POST /services/T0/B0/{token} key=k{token} {signed.secret}")

    assert token not in shown + repr(signed) + signed.key


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"url": "127.0.0.1/services/hush"}, "notify[0].url: expected an address"),
        ({"url": "http://127.0.0.1:port/hush"}, "notify[0].url: expected an address"),
        ({"url": "http://127.0.0.1/hush\nhush"}, "notify[0].url: expected an address"),
        ({"url": ""}, "notify[0].url: expected an address"),
        ({"type": "email"}, "'slack', 'webhook'"),
        ({"owner": "x"}, "Did you mean `owners`"),
        ({"owners": "urn:li:tag:x"}, "not the URN of a corpuser or corpGroup"),
        ({"tags": [""]}, "empty entry"),
        ({"secret": ""}, "is empty"),
        ({"secret": "whsec_hush!"}, "must be base64"),
        ({"type": "slack", "secret": "x"}, "Remove `secret`"),
        ({"fallback": True, "tags": "x"}, "takes no filter"),
        ({"name": "other", "type": "slack"}, 'two routes are known as "other"'),
    ],
)
def test_a_wrong_route_names_the_key_and_the_fix_but_no_secret(receiver, keys, words):
    sound = {"type": "webhook", "url": receiver.url}

    with pytest.raises(ConfigError) as error:
        parse_settings(FreshnessConfig, {"notify": [sound | keys, sound | {"name": "other"}]})

    assert words in str(error.value)
    assert "hush" not in str(error.value)
