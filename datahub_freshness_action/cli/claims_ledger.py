"""`datahub-freshness claims list`, `show`, `agents` and `index`: reading the ledger."""

import json
from pathlib import Path
from typing import get_args

import click

from datahub_freshness_action.claims.changes.messages import as_json
from datahub_freshness_action.claims.changes.review import claim_named
from datahub_freshness_action.claims.commands import reports
from datahub_freshness_action.claims.commands.index import index_report
from datahub_freshness_action.claims.decide.claim import Status
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.cli.options import config_option, format_option, not_blank
from datahub_freshness_action.common.text import printable


@click.command("list")
@config_option
@click.option("--review", is_flag=True, help="Only those that wait for a reviewer.")
@click.option("--status", type=click.Choice(get_args(Status), case_sensitive=False))
@click.option("--agent", metavar="URN", callback=not_blank)
@format_option("text", "json")
def list_claims(
    config_path: Path, review: bool, status: Status | None, agent: str | None, output_format: str
) -> None:
    """List the claims in the ledger, oldest first."""
    with ClaimsPipeline.from_file(config_path) as pipeline:
        ledger = pipeline.ledger_for_reading
        claims = ledger.matching(status=status, agent=agent and printable(agent), in_review=review)
        if output_format == "json":
            click.echo(json.dumps({"claims": as_json(ledger, claims)}, indent=2))
        else:
            click.echo(reports.list_text(claims))


@click.command()
@config_option
@click.argument("claim_id", metavar="ID")
@format_option("text", "json")
def show(config_path: Path, claim_id: str, output_format: str) -> None:
    """Show one claim, with its evidence and citations."""
    with ClaimsPipeline.from_file(config_path) as pipeline:
        ledger, claim = pipeline.ledger_for_reading, claim_named(pipeline, claim_id)
        facts = as_json(ledger, [claim])
        citing = [c for c in ledger.built_on(claim.id) if any(e.id == claim.id for e in c.cites)]
    if output_format == "json":
        click.echo(json.dumps({"claims": facts}, indent=2))
    else:
        click.echo(reports.claim_text(claim, facts[0], citing))


@click.command()
@config_option
@format_option("text", "json")
def agents(config_path: Path, output_format: str) -> None:
    """Show how reliable each agent has been, and which are revoked."""
    with ClaimsPipeline.from_file(config_path) as pipeline:
        rows = reports.agents_json(pipeline)
    is_json = output_format == "json"
    click.echo(json.dumps({"agents": rows}, indent=2) if is_json else reports.agents_text(rows))


@click.command()
@config_option
@format_option("text", "json")
def index(config_path: Path, output_format: str) -> None:
    """Show how much of what agents wrote rests on no evidence, by domain and by week."""
    with ClaimsPipeline.from_file(config_path) as pipeline:
        report = index_report(pipeline)
    is_json = output_format == "json"
    click.echo(
        json.dumps(reports.index_json(report), indent=2) if is_json else reports.index_text(report)
    )
