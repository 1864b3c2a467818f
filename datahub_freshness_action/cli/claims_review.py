"""`datahub-freshness claims approve`, `reject`, `falsify` and `restore`: a reviewer's rulings."""

from collections.abc import Callable
from pathlib import Path

import click

from datahub_freshness_action.claims.changes import review
from datahub_freshness_action.claims.commands.reports import list_text
from datahub_freshness_action.claims.decide.claim import Claim
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.cli.options import config_option


def _command(ruling: Callable[[ClaimsPipeline, str], Claim], help_text: str) -> click.Command:
    @click.command(ruling.__name__, help=help_text)
    @config_option
    @click.argument("claim_ids", metavar="ID...", nargs=-1, required=True)
    def command(config_path: Path, claim_ids: tuple[str, ...]) -> None:
        done: dict[str, Claim] = {}
        with ClaimsPipeline.from_file(config_path) as pipeline:
            try:
                # A mistyped id stops the command before any ruling.
                for named in [review.claim_named(pipeline, each) for each in claim_ids]:
                    claim = done[named.id] = ruling(pipeline, named.id)
                    later = pipeline.ledger.built_on(claim.id)
                    done |= {each.id: each for each in later if each.fell_with == claim.id}
            finally:
                if done:
                    click.echo(list_text([*done.values()]))

    return command


approve = _command(
    review.approve,
    "Make a held write, unless its value has changed since. For a claim that is in the catalog "
    "already, end its review.",
)
reject = _command(
    review.reject,
    "Refuse a held write. Or take back a claim that was written, with all that rests on it alone. "
    "It does not count against the agent.",
)
falsify = _command(review.falsify, "As `reject`, but the claim counts against its agent.")
restore = _command(review.restore, "Undo one claim's revert, unless its value has changed since.")
