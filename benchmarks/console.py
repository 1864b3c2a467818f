"""Each page of the console, at two sizes of catalog with a year of history.

The findings are generated, and given to the console in place of its background reading of DataHub.
All that a request itself reads is real: the history, the ledger, and DataHub's stand-in.
"""

import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from itertools import repeat
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import yaml
from fastapi.testclient import TestClient

from benchmarks.always_on import rig
from benchmarks.slo import fill_history
from datahub_freshness_action.claims.api import open_ledger
from datahub_freshness_action.claims.decide.claim import Citation, Claim
from datahub_freshness_action.claims.decide.slots import Slot
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.common.clock import utc_now
from datahub_freshness_action.common.urns import dataset_urn
from datahub_freshness_action.console.app import create_app
from datahub_freshness_action.console.pages import address
from datahub_freshness_action.console.sign_in import SignIn, SignInRules
from datahub_freshness_action.console.sources import ConsoleSources
from datahub_freshness_action.freshness.api import open_monitors
from datahub_freshness_action.freshness.commands.overview import Overview
from datahub_freshness_action.freshness.commands.scan import Report
from datahub_freshness_action.freshness.commands.slo import SloReport, SloRow
from datahub_freshness_action.freshness.decide.attribution import Attribution, Node, attribute
from datahub_freshness_action.freshness.decide.finding import Finding
from datahub_freshness_action.freshness.decide.signature import Lease
from datahub_freshness_action.freshness.decide.spans import Uptime
from datahub_freshness_action.freshness.decide.summary import Listing
from datahub_freshness_action.freshness.decide.verdict import Fresh, Stale
from datahub_freshness_action.sandbox.sandbox import Sandbox
from datahub_freshness_action.trust.api import WEEK, open_leaderboard
from datahub_freshness_action.trust.history.store import History
from tests.support.history import MODEL, member, team

_TEAMS, _CHAIN, _REQUESTS = 20, 5, 41
_FIRST = dataset_urn("postgres", "t000000")
_PAGES = {
    "Now": "",
    "Datasets, page 100": "datasets?page=100",
    "A search for a URN": address("datasets", q=_FIRST),
    "A dataset, with a year": address("dataset", urn=_FIRST, days=365),
    "Teams": "teams",
    "A team": address("team", urn=team("team0")),
    "Claims": "claims",
    "A claim": "claim?id=c0",
}
# These look at every dataset, by their nature.
_UNBOUNDED = {"A search for a word": "datasets?q=t000000", "`/api/status`": "api/status"}


def run(options: Namespace) -> dict[str, bool]:
    counts = (options.datasets // 10, options.datasets)
    small, large = {}, {}
    with _console(counts[0]) as first, _console(counts[1]) as second:
        for name, path in (_PAGES | _UNBOUNDED).items():
            # Taking turns spreads the machine's noise over both.
            pairs = [(_timed(first, path), _timed(second, path)) for _ in range(_REQUESTS)]
            small[name], large[name] = map(median, zip(*pairs, strict=True))
    rows = [
        {"Page": name, f"{counts[0]:,}": small[name], f"{counts[1]:,}": large[name]}
        | {"Ratio": large[name] / small[name]}
        for name in small
    ]
    rig.print_rows("The console's pages, in milliseconds", rows)
    worst = max(large[name] / small[name] for name in _PAGES)
    return {
        f"No page takes over twice as long with ten times the datasets ({worst:.2f})": worst <= 2
    }


@contextmanager
def _console(count: int) -> Iterator[TestClient]:
    names = [f"t{number:06}" for number in range(count)]
    urns = [dataset_urn("postgres", name) for name in names]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="freshness-bench-")))
        hub, url = stack.enter_context(Sandbox()), f"sqlite:///{folder}/history.db"
        for kind in ("freshness", "trust", "claims"):
            action = {"type": kind, "config": {"history_url": url}}
            pipeline = {"name": kind, "datahub": {"server": hub.url}, "action": action}
            (folder / f"{kind}.yml").write_text(yaml.safe_dump(pipeline))
        fill_history(url, urns)
        _fill_trust(url, names)
        with ClaimsPipeline.from_file(folder / "claims.yml") as claims:
            claims.ledger.add(_claims(urns[: count // 10]))
        monitors = stack.enter_context(open_monitors([folder / "freshness.yml"]))
        overview, objectives = _overview(urns), _objectives(count)
        vars(monitors).update(overview=lambda: overview, objectives=lambda _: objectives)
        sources = ConsoleSources(
            monitors,
            stack.enter_context(open_leaderboard(folder / "trust.yml")),
            stack.enter_context(open_ledger(folder / "claims.yml")),
        )
        for kept in (sources.league, sources.claims, sources.index):
            assert kept is not None
            (done := kept.renew()).result()
            # As between two renewals. A small catalog would otherwise be read for each request.
            vars(kept)["renew"] = repeat(done).__next__
        app = create_app(sources, SignIn(sources.datahub, SignInRules()), hosts=None)
        yield stack.enter_context(TestClient(app))


def _timed(client: TestClient, path: str) -> float:
    """In milliseconds."""
    started = time.perf_counter()
    answer = client.get(f"/{path}")
    took = 1000 * (time.perf_counter() - started)
    if answer.status_code != 200 or "cannot be read" in answer.text:
        sys.exit(f"/{path} failed, so its speed means nothing.")
    return took


def _overview(urns: list[str]) -> Overview:
    """Chains of five, of which one in twenty is stale."""
    now, day, nodes = utc_now(), timedelta(days=1), {}
    for number, urn in enumerate(urns):
        kind, newest = (Fresh, now) if number // _CHAIN % 20 else (Stale, now - 3 * day)
        verdict = kind("every 1d", newest, newest + day, "The newest value is that of loaded_at.")
        nodes[urn] = Node(verdict, urns[number - 1 : number] if number % _CHAIN else ())
    roles = attribute(nodes)
    findings = [
        Finding(urn, node.verdict, now, None, roles.get(urn, Attribution()))
        for urn, node in nodes.items()
        if node.verdict
    ]
    to_fix = [each for each in findings if each.attribution.needs_fixing]
    report = Report(now, Listing(len(urns), len(urns)), findings, to_fix, {}, {}, [], {}, nodes)
    return Overview({"freshness": report}, {"freshness": Lease()}, "http://datahub.invalid")


def _objectives(count: int) -> dict[str, SloReport]:
    now, uptime = utc_now(), Uptime(fresh=99 * count, stale=count, outages=count)
    groups = [SloRow(team(f"team{n}"), f"Team {n}", uptime, count // _TEAMS) for n in range(_TEAMS)]
    return {"freshness": SloReport(now, now, 0.99, "team", [], groups, uptime)}


def _fill_trust(url: str, names: list[str]) -> None:
    """The last two weeks have every dataset. Of older ones, pages read only the teams' rows."""
    members = [member(name, 75, f"team{n % _TEAMS}") for n, name in enumerate(names)]
    with History(url, writable=True) as history:
        for weeks_ago in range(51, -1, -1):
            if weeks_ago in (51, 1):
                history.save(members if weeks_ago == 1 else members[:_TEAMS])
            history.take_snapshot(MODEL, utc_now() - weeks_ago * WEEK)


def _claims(urns: list[str]) -> list[Claim]:
    """In chains of five. One in ten waits for review."""
    made = utc_now() - 50 * WEEK
    return [
        Claim(
            id=f"c{number}",
            agent=f"urn:li:corpuser:agent{number % 5}",
            slot=Slot(urn, "description"),
            made_at=made,
            written_at=made,
            text="Finance relies on it.",
            value="Finance relies on it.",
            cites=(Citation(f"c{number - 1}", is_declared=True),) if number % _CHAIN else (),
            status="committed",
            review=None if number % 10 else "It replaces what a person wrote.",
        )
        for number, urn in enumerate(urns)
    ]
