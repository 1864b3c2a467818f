"""The command group. It imports a subcommand only to run it, so that `--help` is instant."""

import atexit
import gc
import logging
from typing import Any

import click

from datahub_freshness_action import __version__
from datahub_freshness_action.cli.groups import LazyGroup
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.redaction import scrub, scrub_all_logs
from datahub_freshness_action.common.text import printable

# Each is a module of this package with a click command of the same name.
_COMMANDS = {
    "init": "Write a first pipeline file, from what the catalog holds.",
    "doctor": "Check the file, DataHub, the events and every database.",
    "scan": "Measure datasets now and report what is stale.",
    "status": "Report the stored findings, without touching a database.",
    "serve": "Serve the console: what to fix, history, teams and claims.",
    "slo": "Report how much of the time the data was fresh.",
    "mute": "Send no message about some datasets for a time.",
    "unmute": "End a mute early.",
    "ack": "Acknowledge an alert, which ends its reminders.",
    "explain": "Show why one dataset has its finding.",
    "suggest": "Print what is learned for undeclared datasets, as rules.",
    "schema": "Print the JSON Schema of the pipeline file, for editors.",
    "grant": "Give a DataHub user the least privileges that the pipeline needs.",
    "setup": "Create the tags and properties that findings are written with.",
    "uninstall": "List, or remove, everything that this pipeline wrote.",
    "record": "Save live events as JSON lines.",
    "replay": "Run saved events through the Action's loop.",
    "claims": "Put what AI agents write to the catalog on trial.",
    "trust": "Score how far datasets and teams can be trusted.",
    "sandbox": "Serve a stand-in for DataHub on this machine.",
    "demo": "Watch the Action at work on generated data.",
}
_DID_NOT_COMPLETE = 2


class _Commands(LazyGroup):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ExplainedError as error:
            for line in scrub(str(error)).splitlines():
                click.echo(f"Error: {printable(line)}", err=True)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
        except click.UsageError as error:
            # It may quote an argument, such as a URL with its password.
            if (scrubbed := scrub(error.format_message())) != error.format_message():
                raise click.UsageError(scrubbed, error.ctx) from None
            raise
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except Exception:
            # Left alone, Python would exit 1, which tells a scheduler that data is stale.
            logging.getLogger(__name__).exception("This is a bug. Please report it with this text.")
        raise click.exceptions.Exit(_DID_NOT_COMPLETE)


@click.group(
    cls=_Commands, summaries=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, prog_name="datahub-freshness")
@click.option("-v", "--verbose", is_flag=True, help="Log what is being done, on standard error.")
def main(verbose: bool) -> None:
    """Measure how fresh the data in a DataHub catalog really is."""
    logging.getLogger("datahub_freshness_action").setLevel("INFO" if verbose else "WARNING")
    scrub_all_logs()


def run() -> None:
    """`main`, as a process of its own."""
    # Before any command is imported, or the framework would have every library log at INFO.
    logging.basicConfig(format="%(levelname)s: %(message)s")
    # Commands make many objects and few cycles, so garbage is collected rarely, and not at exit.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    main()
