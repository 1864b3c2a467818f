"""The text of the new pipeline file, and writing it where there is none."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.freshness.commands.init.quoting import can_be_written, literal

KAFKA_VARIABLES = ("KAFKA_BOOTSTRAP_SERVER", "SCHEMA_REGISTRY_URL")
_USUAL_MANIFEST = Path("target/manifest.json")

_START = """\
# Written by `datahub-freshness init`. It holds no secret: each ${{NAME}} is a variable.
name: {name}

datahub:
  server: {server}
  token: ${{DATAHUB_GMS_TOKEN:-}}

# How the Action hears of changes in the catalog. `scan` does not need this.
source:
  type: batched_mcl
  config:
{source}

action:
  type: freshness
  config:
    # Learn how often each table is loaded. A cadence that you declare always wins.
    learn: true
"""
_KAFKA = """\
    source:
      type: kafka
      config:
        connection:
          bootstrap: ${KAFKA_BOOTSTRAP_SERVER}
          schema_registry_url: ${SCHEMA_REGISTRY_URL}"""
_EVENTS_API = """\
    # DataHub's Events API, which open-source DataHub has too. For several replicas, use Kafka.
    source: {type: datahub-cloud, config: {}}"""


def file_text(
    *,
    name: str,
    server: str,
    entries: Sequence[Mapping[str, str]],
    manifest: str | None,
    with_kafka: bool,
) -> str:
    """Every value is YAML already."""
    source = _KAFKA if with_kafka else _EVENTS_API
    lines = _START.format(name=name, server=server, source=source).splitlines()
    if manifest:
        lines.append("    # For each `loaded_at_field`. It is read again when it changes.")
        lines.append(f"    dbt_manifest: {manifest}")
    lines.append("    # `timezone` is the zone of stored times that have no zone of their own.")
    lines.append("    databases:")
    for keys in entries:
        first, *others = (f"{key}: {value}" for key, value in keys.items())
        lines += [f"      - {first}", *(f"        {line}" for line in others)]
    return "\n".join(lines) + "\n"


def name_for(path: Path) -> str:
    return "-".join(re.findall(r"\w+", path.stem)) or "freshness"


def manifest_for(path: Path, given: Path | None) -> str | None:
    """The value of `dbt_manifest` in the file at `path`, if there is a manifest."""
    usual = (_USUAL_MANIFEST, path.parent / _USUAL_MANIFEST)
    if (manifest := given or next(filter(os.path.isfile, usual), None)) is None:
        return None
    if not manifest.is_absolute():
        real = manifest.parent.resolve() / manifest.name
        manifest = Path(os.path.relpath(real, path.parent.resolve()))
    if not can_be_written(str(manifest)):
        raise ExplainedError("A pipeline file cannot hold the manifest's path. Rename or move it.")
    return literal(str(manifest))


def require_free(path: Path) -> None:
    """So that nobody answers questions in vain. Only `write_new` is proof against a race."""
    if os.path.lexists(path):
        raise _taken(path)
    if not os.access(f"{path.parent}/.", os.W_OK):
        raise ExplainedError(
            f"{path.parent} is not a folder that you can write in. Name another file with -c."
        )


def write_new(path: Path, text: str) -> None:
    try:
        # This mode fails on a symbolic link too, even on one that leads nowhere.
        file = path.open("x", encoding="utf-8")
    except FileExistsError:
        raise _taken(path) from None
    except OSError as error:
        raise _unwritable(path, error) from None
    try:
        with file:
            file.write(text)
    except OSError as error:
        path.unlink(missing_ok=True)
        raise _unwritable(path, error) from None


def _taken(path: Path) -> ExplainedError:
    return ExplainedError(
        f"{path} exists, and `init` never overwrites a file. Add a database to its "
        "`databases`, or name the file of another pipeline with -c."
    )


def _unwritable(path: Path, error: OSError) -> ExplainedError:
    return ExplainedError(
        f"{path} cannot be written ({error.strerror}). Name another file with -c."
    )
