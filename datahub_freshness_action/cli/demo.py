"""`datahub-freshness demo`"""

import os
import signal
import site
from datetime import timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from datahub_freshness_action.cli.serve import require_web_extra, run_console
from datahub_freshness_action.common.redaction import register_secret
from datahub_freshness_action.runtime.serving.listening import listen

_LOOPBACK = "127.0.0.1"


@click.command()
@click.option(
    "--database",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="DataHub's nyc_taxi.db sample, instead of generated trips. The demo works on a copy.",
)
@click.option(
    "--server",
    metavar="URL",
    help="Your own DataHub, instead of the stand-in. The demo adds ten datasets to it. "
    "A token is read from DATAHUB_GMS_TOKEN.",
)
@click.option("--kafka", metavar="HOST:PORT", help="That DataHub's Kafka broker.")
@click.option(
    "--schema-registry", metavar="URL", help="Its schema registry, if not the one built into it."
)
@click.option(
    "--report",
    type=click.Path(dir_okay=False, writable=True, resolve_path=True, path_type=Path),
    default="freshness-demo.html",
    show_default=True,
    help="Where to leave the HTML report.",
)
@click.option(
    "--timeout",
    type=click.IntRange(1, 86_400),
    default=120,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for each finding.",
)
@click.option("--serve", is_flag=True, help="Afterwards, leave the console running on its data.")
@click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    default=8765,
    show_default=True,
    help="Where --serve listens, on loopback. With 0, any that is free.",
)
def demo(
    database: Path | None,
    server: str | None,
    kafka: str | None,
    schema_registry: str | None,
    report: Path,
    timeout: int,
    serve: bool,
    port: int,
) -> None:
    """Watch the Actions find stale tables, score them, and put what agents write on trial."""
    if (server or kafka or schema_registry) and not (server and kafka):
        raise click.UsageError(
            "Your own DataHub takes both --server and --kafka. For the quickstart: "
            "--server http://localhost:8080 --kafka localhost:9092"
        )
    if not report.parent.is_dir():
        raise click.BadParameter(f"there is no folder {report.parent}.", param_hint="--report")
    if serve:
        # Better told now than after the scenes.
        require_web_extra()
        listen(_LOOPBACK, port).close()
    # Being told to stop, or losing the terminal, cleans up just as Ctrl-C does.
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    with TemporaryDirectory(prefix="freshness-demo-") as folder:
        _confine_sdk_to(folder)
        from datahub_freshness_action.sandbox.demo.pipeline import Platform
        from datahub_freshness_action.sandbox.demo.run import run_demo

        own_datahub = None
        if server and kafka:
            token = os.environ.get("DATAHUB_GMS_TOKEN") or None
            register_secret(token)
            registry = schema_registry or f"{server.rstrip('/')}/schema-registry/api/"
            own_datahub = Platform(server, kafka, registry, token)
        console = partial(run_console, name="console", host=_LOOPBACK, port=port) if serve else None
        run_demo(Path(folder), own_datahub, database, report, timedelta(seconds=timeout), console)


def _confine_sdk_to(folder: str) -> None:
    """On import the SDK saves its telemetry switch under HOME, where it would outlive the demo."""
    os.environ["DATAHUB_TELEMETRY_ENABLED"] = "false"
    os.environ["PYTHONUSERBASE"] = site.getuserbase()  # Where `pip install --user` put us.
    os.environ["HOME"] = folder
