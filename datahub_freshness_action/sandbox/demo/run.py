"""Starts everything that the demo needs, runs its scenes, and cleans up."""

import os
import shutil
from collections.abc import Callable
from contextlib import ExitStack, chdir, closing
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from secrets import token_hex
from typing import Any

from rich.text import Text

from datahub_freshness_action.catalog.settings import DataHubSettings
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.common.clock import utc_now
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.common.redaction import scrub
from datahub_freshness_action.sandbox.demo.agent import (
    find_upstream,
    through_the_guard,
    through_the_proxy,
)
from datahub_freshness_action.sandbox.demo.catalog import INSTANCE, DemoCatalog, urn_of
from datahub_freshness_action.sandbox.demo.claim_scenes import CLAIM_SCENES, Writers
from datahub_freshness_action.sandbox.demo.pipeline import (
    OTHER_AGENT,
    Platform,
    claims_pipeline,
    freshness_pipeline,
    trust_pipeline,
)
from datahub_freshness_action.sandbox.demo.scenes import (
    FRESHNESS_SCENES,
    TRIPS,
    an_agent_asks_first,
)
from datahub_freshness_action.sandbox.demo.screen import Screen
from datahub_freshness_action.sandbox.demo.stage import Stage
from datahub_freshness_action.sandbox.demo.warehouse import ESTIMATES, POSITIONS, Warehouse
from datahub_freshness_action.sandbox.sandbox import Sandbox
from datahub_freshness_action.sandbox.server import LoopbackServer, Request, Response
from datahub_freshness_action.trust.commands.audit import audit
from datahub_freshness_action.trust.config import TrustConfig
from datahub_freshness_action.trust.mcp.gate import Gate
from datahub_freshness_action.trust.pipeline import TrustPipeline


def run_demo(
    folder: Path,
    own_datahub: Platform | None,
    taxi_sample: Path | None,
    report: Path,
    timeout: timedelta,
    console: Callable[[dict[str, list[Path]]], None] | None = None,
) -> None:
    """`console` is given the pipelines' files by their type, while the Actions still run."""
    screen = Screen()
    # They are meant for the user's own pipelines. A dry run would leave the demo nothing to show.
    for name in ("FRESHNESS_DRY_RUN", "TRUST_DRY_RUN", "CLAIMS_DRY_RUN"):
        os.environ.pop(name, None)
    with ExitStack() as cleanup:
        warehouse = Warehouse(folder / "nyc_taxi.db")
        if taxi_sample:
            warehouse.copy_from(taxi_sample)
        else:
            warehouse.generate(until=utc_now() - timedelta(days=6))
        sandbox = None if own_datahub else cleanup.enter_context(Sandbox(kafka=True))
        platform = _platform_of(sandbox) if sandbox else own_datahub
        assert platform is not None
        catalog = cleanup.enter_context(closing(DemoCatalog(platform.server, platform.token)))
        messages: list[dict[str, Any]] = []
        slack = cleanup.enter_context(
            closing(LoopbackServer(0, partial(_answer_as_slack, messages)))
        )
        slack_url = f"{slack.url}/services/T0/B0/{token_hex(12)}"
        pipeline = freshness_pipeline(platform, warehouse.path, slack_url)
        if any(each.state == "ACTIVE" for each in catalog.incidents(TRIPS)):
            # A demo that was cut short has told the owner already, and would not do so twice.
            pipeline.command("uninstall", "--yes")
        cleanup.enter_context(pipeline)
        scorer = None if own_datahub else cleanup.enter_context(trust_pipeline(platform, folder))
        datahub = DataHubSettings(server=platform.server, token=platform.token)
        gate = Gate(
            cleanup.enter_context(TrustPipeline(INSTANCE, datahub, TrustConfig())), measurer=None
        )

        _introduce(screen, own_datahub, taxi_sample)
        draft = folder / "report.html"
        stage = Stage(
            warehouse,
            catalog,
            pipeline,
            scorer,
            gate,
            messages,
            draft,
            screen,
            timeout.total_seconds(),
        )
        for play in FRESHNESS_SCENES:
            play(stage)
        # The next scene mostly waits for a feed to go stale, and these start meanwhile.
        stage, writers = _start_claims(stage, platform, sandbox, cleanup)
        an_agent_asks_first(stage)
        for scene in CLAIM_SCENES:
            scene(stage, writers)
        _conclude(screen, own_datahub)
        _keep_report(screen, draft, report)
        if console:
            if sandbox and scorer:
                _form_teams(sandbox, scorer.path)
            _invite(screen, sandbox)
            running = {"freshness": pipeline, "trust": scorer, "claims": stage.claims}
            console({kind: [each.path] for kind, each in running.items() if each})


def _start_claims(
    stage: Stage, platform: Platform, sandbox: Sandbox | None, cleanup: ExitStack
) -> tuple[Stage, Writers]:
    """On a real DataHub the demo is only one user, so the Action would have no agent to watch."""
    upstream = find_upstream()
    action = claims_pipeline(platform, stage.pipeline, upstream, incidents=sandbox is not None)
    # This process reads the same files as the others, so it needs their folder and variables.
    cleanup.enter_context(chdir(action.path.parent))
    os.environ.update(action.variables)
    pipeline = cleanup.enter_context(ClaimsPipeline.from_file(action.path))
    describe = (
        cleanup.enter_context(through_the_proxy(action, stage.timeout_seconds))
        if upstream
        else through_the_guard(pipeline, stage.catalog)
    )
    if sandbox is None:
        return stage, Writers(pipeline, describe, bool(upstream), None, stage.catalog)

    def logged_in_as(user: str) -> DemoCatalog:
        token = sandbox.access.token_for(user, unrestricted=True)
        return cleanup.enter_context(closing(DemoCatalog(sandbox.url, token)))

    others = logged_in_as(OTHER_AGENT), logged_in_as("urn:li:corpuser:analyst")
    stage = replace(stage, claims=cleanup.enter_context(action))
    return stage, Writers(pipeline, describe, bool(upstream), *others)


def _answer_as_slack(received: list[dict[str, Any]], request: Request) -> Response:
    if request.method != "POST":
        return Response(501, b"")
    received.append(request.json())
    return Response(200, b"ok", {})


def _platform_of(sandbox: Sandbox) -> Platform:
    variables = sandbox.environment()
    return Platform(
        sandbox.url, variables["KAFKA_BOOTSTRAP_SERVER"], variables["SCHEMA_REGISTRY_URL"]
    )


def _introduce(screen: Screen, own_datahub: Platform | None, taxi_sample: Path | None) -> None:
    catalog = f"DataHub at {own_datahub.server}" if own_datahub else "a stand-in for DataHub"
    data = f"a copy of {taxi_sample.name}" if taxi_sample else "generated taxi trips in SQLite"
    screen.title("A catalog knows when metadata was ingested. When did the data arrive?")
    screen.say(
        Text(
            f"A real datahub-actions process is starting, with the freshness Action, "
            f"{scrub(catalog)} and {data}. Every finding below is read back from the catalog."
        )
    )


def _form_teams(sandbox: Sandbox, trust_file: Path) -> None:
    """No scene needs a domain, but the leaderboard does. The audit takes the week's snapshot."""
    for team, tables in {"Trips": TRIPS, "Dispatch": (POSITIONS, ESTIMATES)}.items():
        domain = f"urn:li:domain:{team.lower()}"
        sandbox.put(domain, "domainProperties", {"name": team})
        for table in tables:
            sandbox.put(urn_of(table), "domains", {"domains": [domain]})
    with TrustPipeline.from_file(trust_file) as pipeline:
        audit(pipeline, Progress(), write=True)


def _invite(screen: Screen, sandbox: Sandbox | None) -> None:
    screen.say("The Actions go on running, and the console shows what they find.")
    if sandbox:
        token = sandbox.access.token_for("urn:li:corpuser:on-call", unrestricted=True)
        screen.say(f"To acknowledge or mute, sign in with this token of the stand-in:\n{token}")


def _keep_report(screen: Screen, draft: Path, report: Path) -> None:
    try:
        shutil.copyfile(draft, report)
    except OSError as error:
        raise ExplainedError(
            f"Cannot write {report}: {error.strerror}. Choose another file with --report."
        ) from None
    screen.say("With [b]--format html[/] it writes a page. This one is from the fourth scene:")
    screen.show_path(report)


def _conclude(screen: Screen, own_datahub: Platform | None) -> None:
    if own_datahub:
        screen.say(
            "These stay behind: the datasets with their assertions and incidents, the Actions' "
            f"tags and properties, and a consumer group. Search for [b]{INSTANCE}[/]."
        )
    screen.say(
        "To list the descriptions that your own data contradicts, with no agent at all: "
        "[b]datahub-freshness claims audit -c FILE[/]"
    )
    screen.say(
        "To measure your own tables, describe a database in a pipeline file and run a scan, "
        "which writes nothing: [b]datahub-freshness scan -c FILE[/]"
    )
