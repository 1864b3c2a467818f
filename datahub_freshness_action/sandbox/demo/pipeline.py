"""A `datahub-actions` process, started from a pipeline file as it is in production."""

import os
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import yaml

from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.sandbox.demo.catalog import INSTANCE
from datahub_freshness_action.sandbox.demo.warehouse import TIME_COLUMNS, ZONE

OTHER_AGENT = "urn:li:corpuser:scribe"
_SECONDS_TO_STOP = 10
_DID_NOT_COMPLETE = 2


@dataclass(frozen=True)
class Platform:
    """Where a DataHub and its Kafka are."""

    server: str
    kafka: str
    schema_registry: str
    token: str | None = field(default=None, repr=False)


class RunningAction:
    """Runs for the length of a `with` block, and keeps its files in `folder`."""

    def __init__(
        self, platform: Platform, folder: Path, name: str, action: dict[str, Any], **variables: str
    ) -> None:
        self.name = name
        self._platform = platform
        self._folder = folder
        self._file = f"{name}.yml"
        self.path = folder / self._file
        self.variables = {"DATAHUB_GMS_TOKEN": platform.token or "", **variables}
        """Those that its file uses."""
        self._log = folder / f"{name}.log"
        self._environment = os.environ | self.variables | {"PYTHONUNBUFFERED": "1"}
        self.path.write_text(yaml.safe_dump(self._config(action)))

    def __enter__(self) -> Self:
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [_find_runner(), "actions", "-c", self._file],
                cwd=self._folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        return self

    def __exit__(self, *_: object) -> None:
        self._process.terminate()
        try:
            self._process.wait(_SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            pass
        finally:  # Also reached by a second Ctrl-C.
            self._process.kill()
            self._process.wait()

    @property
    def exit_code(self) -> int | None:
        return self._process.poll()

    def read_log(self) -> str:
        return self._log.read_text(errors="replace")

    def command(self, name: str, *arguments: str) -> str:
        """The output of a `datahub-freshness` command on this pipeline's file."""
        done = subprocess.run(
            [sys.executable, "-m", "datahub_freshness_action", name, "-c", self._file, *arguments],
            cwd=self._folder,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode == _DID_NOT_COMPLETE or not done.stdout:
            raise ExplainedError(f"`datahub-freshness {name}` failed.\n{done.stderr.strip()}")
        return done.stdout

    def _config(self, action: dict[str, Any]) -> dict[str, Any]:
        connection = {
            "bootstrap": self._platform.kafka,
            "schema_registry_url": self._platform.schema_registry,
            # The shortest that brokers allow, so that a demo never waits long for the last one.
            "consumer_config": {"session.timeout.ms": 6_000, "heartbeat.interval.ms": 1_000},
        }
        return {
            "name": self.name,
            "datahub": {"server": self._platform.server, "token": "${DATAHUB_GMS_TOKEN:-}"},
            "source": {
                "type": "batched_mcl",
                "config": {"source": {"type": "kafka", "config": {"connection": connection}}},
            },
            "action": action,
            "options": {"failed_events_dir": "failed"},
        }


def freshness_pipeline(platform: Platform, database: Path, slack_url: str) -> RunningAction:
    entry = {
        "platform": "sqlite",
        "platform_instance": INSTANCE,
        "url": f"sqlite:///{database.name}",
        "timezone": ZONE.key,
    }
    config = {
        "databases": [entry],
        "include": [f"{INSTANCE}.*"],
        "rules": [{"match": "*", "column": list(TIME_COLUMNS)}],
        "incidents": True,
        "alert_after": "1s",
        "objective": "99%",
        "notify": [{"type": "slack", "url": "${SLACK_WEBHOOK_URL}"}],
    }
    action = {"type": "freshness", "config": config}
    return RunningAction(platform, database.parent, INSTANCE, action, SLACK_WEBHOOK_URL=slack_url)


def trust_pipeline(platform: Platform, folder: Path) -> RunningAction:
    return RunningAction(platform, folder, "trust_demo", {"type": "trust", "config": {}})


def claims_pipeline(
    platform: Platform, monitor: RunningAction, upstream: str | None, *, incidents: bool
) -> RunningAction:
    config: dict[str, Any] = {
        "freshness_config": monitor.path.name,
        "agents": [OTHER_AGENT],
        "incidents": incidents,
    }
    if upstream:
        config["upstream"] = {"command": [upstream], "env": {"TOOLS_IS_MUTATION_ENABLED": "true"}}
    action = {"type": "claims", "config": config}
    return RunningAction(platform, monitor.path.parent, "claims_demo", action, **monitor.variables)


def _find_runner() -> str:
    """This environment's own comes first: it need not be on PATH, and another lacks our plugin."""
    name = "datahub-actions"
    runner = shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name)
    if runner is None:
        raise ExplainedError(f"The `{name}` command is missing. Put pip's scripts folder on PATH.")
    return runner
