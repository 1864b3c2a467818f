"""Reads the file that `datahub actions -c` takes, so that one file configures the commands too."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from expandvars import ExpandvarsException, UnboundVariable, expand

from datahub_freshness_action.common.errors import ConfigError
from datahub_freshness_action.common.settings import Settings, parse_settings
from datahub_freshness_action.common.yaml_text import read_yaml

_MOST_VARIABLES = 100


class Plugin(Settings):
    type: str
    config: dict[str, Any] | None = None


class PipelineFile(Settings):
    """The framework's own keys. Each plugin validates its block when it is used."""

    name: str
    """The pipeline's name. It is also the consumer group, and the owner of all that is written."""
    datahub: dict[str, Any]
    """How to reach DataHub."""
    action: Plugin
    """Which Action runs, as `type`, and its keys, under `config`."""
    source: Plugin | None = None
    """Where events come from, as `type` and `config`. The Action needs it, and `scan` does not."""
    enabled: bool = True
    """With `false`, `datahub-actions` does not start this pipeline."""
    options: dict[str, Any] | None = None
    """The framework's options, such as `failed_events_dir`."""
    filter: dict[str, Any] | None = None
    """The framework's event filter. Leave it out: the Action chooses its own events."""
    filters: list[Any] | None = None
    """The framework's list of event filters. `batched_mcl` refuses it."""
    transform: list[Any] | None = None
    """The framework's transformers. Leave them out: the Action must see every event."""


def load_pipeline_file(
    path: Path,
    *,
    with_source: bool = False,
    trim: Callable[[dict[str, Any]], None] | None = None,
) -> PipelineFile:
    """Without `with_source` that block is left out, so a scan needs no Kafka variables. `trim` may
    take out more, before variables are expanded."""
    with blamed_on(path):
        document = read_yaml(path)
        if not isinstance(document, dict):
            raise ConfigError("expected the keys `name`, `datahub`, `source` and `action`.")
        if not with_source:
            document.pop("source", None)
        if trim:
            trim(document)
        pipeline = parse_settings(PipelineFile, _expanded(document, at=""))
        if with_source and pipeline.source is None:
            raise ConfigError("source: this command reads events, so this key is required.")
        return pipeline


def without_keys(keys: Iterable[str]) -> Callable[[dict[str, Any]], None]:
    """A `trim` for these keys of `action.config`, whose variables then need not be set."""

    def trim(document: dict[str, Any]) -> None:
        match document:
            case {"action": {"config": dict(config)}}:
                for key in keys:
                    config.pop(key, None)

    return trim


@contextmanager
def blamed_on(path: Path | str) -> Iterator[None]:
    """Put the file's name before each line of a config error."""
    try:
        yield
    except ConfigError as error:
        lines = str(error).splitlines()
        raise ConfigError("\n".join(f"{path}: {line}" for line in lines)) from None


def beside(own: Path, other: Path) -> Path:
    """Another file is looked for beside the pipeline's own, and then in the working directory,
    which an MCP client chooses."""
    near = own.parent / other
    return near if near.exists() else other


def is_file_of(pipeline_name: str, path: Path) -> bool:
    """As the framework sees it, which skips a file that it cannot load."""
    try:
        return _with_variables(yaml.safe_load(path.read_bytes())["name"], at="") == pipeline_name
    except Exception:
        return False


def _expanded(value: Any, *, at: str) -> Any:
    if isinstance(value, dict):
        return {key: _expanded(item, at=f"{at}.{key}".lstrip(".")) for key, item in value.items()}
    if isinstance(value, list):
        return [_expanded(item, at=f"{at}[{index}]") for index, item in enumerate(value)]
    return _with_variables(value, at=at) if isinstance(value, str) else value


def _with_variables(text: str, *, at: str) -> str:
    """Expand variables when, and as, the framework does."""
    braced = "${" in text and "}" in text
    if not braced and not text.startswith("$"):
        return text
    # Nested defaults take the square of their depth to expand.
    if text.count("${") > _MOST_VARIABLES:
        raise ConfigError(f"{at}: a value may hold {_MOST_VARIABLES} variables at most. Use fewer.")
    try:
        return str(expand(text, nounset=True, environ=os.environ))
    except UnboundVariable as error:
        if not braced:
            return text
        name = str(error.args[0]).partition(":")[0]
        # A name without braces is as likely to be the tail of a password, so it is not shown.
        if "${" + name not in text:
            raise ConfigError(
                f"{at}: beside a `${{...}}`, every `$name` is read as a variable. "
                r"Write a literal dollar sign as `\$`, or as `%24` in a URL."
            ) from None
        raise ConfigError(
            f"{at}: the environment variable {name} is not set. "
            f"Export it, or give a default: ${{{name}:-value}}."
        ) from None
    except ExpandvarsException:
        raise ConfigError(f"{at}: a `${{...}}` is malformed. Write it as ${{NAME}}.") from None
