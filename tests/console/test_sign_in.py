"""Who may read, and who may change something."""

import re
from contextlib import ExitStack
from ipaddress import ip_network

import pytest
import requests
from fastapi.testclient import TestClient

from datahub_freshness_action.cli.serve import SECRET_VARIABLE
from datahub_freshness_action.console.app import create_app
from datahub_freshness_action.console.sign_in import SignIn, SignInRules
from datahub_freshness_action.console.sources import open_sources
from datahub_freshness_action.freshness.outputs.alerts.mutes import MuteStore
from datahub_freshness_action.sandbox.sandbox import Sandbox
from tests.console.shop import console

EDITOR, READER = "urn:li:corpuser:editor", "urn:li:corpuser:reader"
SECRET = "a-secret-of-the-console"
PROXY = {"proxy_header": "X-Forwarded-User", "proxies": (ip_network("10.0.0.5"),)}


@pytest.fixture
def hub(request):
    """With authentication, unless a test's parameter is None."""
    with Sandbox(token=getattr(request, "param", "the-pipelines-token")) as sandbox:
        yield sandbox


without_authentication = pytest.mark.parametrize("hub", [None], indirect=True)


def allow_editing(hub, user, urn):
    criterion = {"field": "URN", "values": [urn], "condition": "EQUALS"}
    policy = {
        "displayName": "Editors",
        "description": "",
        "type": "METADATA",
        "state": "ACTIVE",
        "privileges": ["EDIT_ENTITY"],
        "actors": {"users": [user]},
        "resources": {"filter": {"criteria": [criterion]}},
    }
    hub.put("urn:li:dataHubPolicy:editors", "dataHubPolicyInfo", policy)


@pytest.fixture
def visit(world):
    """A client of a console on which the editor may edit `orders`, and not `stock`."""
    allow_editing(world.hub, EDITOR, world.table("orders", "3d"))
    world.table("stock", "3d")
    world.scan(write=True)

    def visit(peer="10.0.0.5", config=None, **rules):
        path = world.config_file(**config or {})
        sources = resources.enter_context(open_sources({"freshness": [path]}))
        sign_in = SignIn(sources.datahub, SignInRules(**rules), lambda: world.now)
        client = TestClient(create_app(sources, sign_in, hosts=None), client=(peer, 1))
        client.follow_redirects = False
        return resources.enter_context(client)

    with ExitStack() as resources:
        yield visit


def sign_in(client, token, **fields):
    return client.post("/sign-in", data={"token": token, **fields})


def mute(client, world, name="orders", headers=None, **fields):
    page = client.get("/dataset", params={"urn": world.urn(name)}).text
    proof = re.search(r'name="proof" value="(\w*)"', page)
    form = {"urn": world.urn(name), "for": "2h", "proof": proof[1] if proof else ""} | fields
    return client.post("/mute", data=form, headers=headers)


def muted_by(world):
    return [window.by for window in MuteStore(world.monitor()).windows()]


def test_off_loopback_every_page_and_api_needs_a_token(world, hub, trusting, claiming):
    world.table("orders")
    paths = [
        "",
        "datasets",
        "dataset?urn=x",
        "teams",
        "team?urn=x",
        "model",
        "claims",
        "claim?id=x",
    ]
    paths += ["api/status", "api/model", "api/leaderboard", "console.js", "nothing"]
    files = [world.config_file(), trusting.config_file(), claiming.config_file()]

    def statuses(token):
        headers = {"Authorization": f"Bearer {token}", "X-Forwarded-User": "editor"}
        return {
            requests.get(server.url + p, headers=headers, timeout=60).status_code for p in paths
        }

    with console(files, "--host", "0.0.0.0") as server:
        assert statuses("") == statuses("mistyped") == {401}
        assert statuses(hub.access.token_for(READER)) == {200, 404}


@without_authentication
def test_without_authentication_it_leaves_loopback_only_with_a_secret(world, monkeypatch):
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)
    exits = []
    for secret in ("", "short", SECRET):
        monkeypatch.setenv(SECRET_VARIABLE, secret)
        result = world.run("serve", "--host", "0.0.0.0", "--port", 0)
        exits.append((result.exit_code, SECRET_VARIABLE in result.stderr))

    assert exits == [(2, True), (2, True), (0, False)]


@without_authentication
def test_without_authentication_no_token_signs_in_and_the_secret_does(visit, world):
    client = visit(is_required=True, secret=SECRET)

    assert sign_in(client, "anything", name="night shift").status_code == 401
    assert sign_in(client, SECRET).status_code == 401
    assert sign_in(client, SECRET, name="night shift").status_code == 303
    assert mute(client, world).status_code == 303
    assert muted_by(world) == ["night shift (with the console's secret)"]


def test_with_authentication_the_secret_only_reads(visit, world):
    client = visit(is_required=True, secret=SECRET)
    sign_in(client, SECRET, name=EDITOR)

    assert (client.get("/").status_code, mute(client, world).status_code) == (200, 403)
    assert muted_by(world) == []


def test_a_change_needs_sign_in_and_the_right_to_edit_that_dataset(visit, world, hub):
    client = visit()
    assert (client.get("/").status_code, mute(client, world).status_code) == (200, 401)
    sign_in(client, hub.access.token_for(READER))
    assert mute(client, world).status_code == 403
    sign_in(client, hub.access.token_for(EDITOR))
    assert mute(client, world, "stock").status_code == 403
    assert mute(client, world, urn="*").status_code == 404
    assert muted_by(world) == []

    assert mute(client, world).status_code == 303
    assert muted_by(world) == [EDITOR]


@pytest.mark.parametrize("path", ["/acknowledge", "/unmute"])
def test_the_other_changes_are_guarded_alike(visit, world, hub, path):
    def answer(user):
        headers = {"Authorization": f"Bearer {hub.access.token_for(user)}"} if user else {}
        return client.post(path, data={"urn": world.urn("orders")}, headers=headers).status_code

    client = visit()

    # The editor is let through, to learn that there is no alert and no mute.
    assert [answer(user) for user in (None, READER, EDITOR)] == [401, 403, 409]


def test_a_name_that_reads_as_a_glob_mutes_only_itself(visit, world, hub):
    allow_editing(hub, EDITOR, world.table("*"))
    client = visit()
    sign_in(client, hub.access.token_for(EDITOR))

    assert mute(client, world, "*").status_code == 303
    [window] = MuteStore(world.monitor()).windows()
    assert (window.fits(world.urn("*")), window.fits(world.urn("stock"))) == (True, False)


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        ({"proof": ""}, 403),
        ({"headers": {"Origin": "http://elsewhere.invalid"}}, 403),
        ({"headers": {"Origin": "null"}}, 403),
        ({"headers": {"Sec-Fetch-Site": "same-site"}}, 403),
        ({"for": "soon"}, 400),
        ({"for": "400d"}, 409),
        ({"reason": "x" * 20_000}, 400),
    ],
)
def test_a_form_from_elsewhere_or_with_bad_values_changes_nothing(visit, world, hub, sent, status):
    client = visit()
    sign_in(client, hub.access.token_for(EDITOR))

    assert mute(client, world, **sent).status_code == status
    assert muted_by(world) == []


def test_a_dry_run_changes_nothing(visit, world, hub):
    client = visit(config={"dry_run": True})
    sign_in(client, hub.access.token_for(EDITOR))

    assert (mute(client, world).status_code, muted_by(world)) == (409, [])


def test_the_header_counts_only_from_the_trusted_proxy(visit, world):
    stranger, proxy = (visit(peer, is_required=True, **PROXY) for peer in ("10.0.0.6", "10.0.0.5"))
    twice = [("X-Forwarded-User", "editor"), ("X-Forwarded-User", "reader")]
    assert proxy.get("/").status_code == proxy.get("/", headers=twice).status_code == 401
    stranger.headers["X-Forwarded-User"] = proxy.headers["X-Forwarded-User"] = "editor"

    assert stranger.get("/").status_code == 401
    assert mute(proxy, world, proof="").status_code == 403
    assert mute(proxy, world, "stock").status_code == 403
    assert mute(proxy, world).status_code == 303
    assert muted_by(world) == [EDITOR]


def test_a_forwarded_address_does_not_make_a_visitor_the_proxy(world):
    headers = {"X-Forwarded-For": "10.0.0.5", "X-Forwarded-User": "editor"}
    options = ("--trusted-proxy", "10.0.0.5", "--user-header", "X-Forwarded-User")

    with console([world.config_file()], *options) as server:
        assert requests.get(server.url, headers=headers, timeout=60).status_code == 401


@pytest.mark.parametrize(
    "options",
    [
        ["--user-header", "X-User"],
        ["--trusted-proxy", "10.0.0.5"],
        ["--trusted-proxy", "0.0.0.0/0", "--user-header", "X-User"],
    ],
)
def test_a_proxy_that_is_not_named_exactly_is_refused(world, options):
    result = world.run("serve", *options)

    assert (result.exit_code, "--trusted-proxy" in result.stderr) == (2, True)


@pytest.mark.parametrize("ending", ["sign-out", "time", "revoked"])
def test_a_session_ends(visit, world, hub, ending):
    client, token = visit(is_required=True), hub.access.token_for(EDITOR)
    answer = sign_in(client, token)
    assert "httponly" in answer.headers["set-cookie"].lower()
    cookie = {"Cookie": answer.headers["set-cookie"].partition(";")[0]}
    proof = re.search(r'name="proof" value="(\w+)"', client.get("/").text)[1]

    if ending == "sign-out":
        client.post("/sign-out", data={"proof": proof})
    elif ending == "revoked":
        del hub.access._users[f"Bearer {token}"]
    world.advance("12h" if ending == "time" else "1m")

    assert client.get("/", headers=cookie).status_code == 401


@pytest.mark.parametrize(
    ("back", "target"),
    [("datasets?q=a", "./datasets?q=a"), ("//elsewhere.invalid", "./"), ("http://x.invalid", "./")],
)
def test_sign_in_leads_back_only_to_our_own_pages(visit, hub, back, target):
    answer = sign_in(visit(), hub.access.token_for(READER), back=back)

    assert answer.headers["location"] == target
