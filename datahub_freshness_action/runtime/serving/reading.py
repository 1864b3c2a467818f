"""Opens a pipeline only to show what it has stored."""

from pathlib import Path
from typing import Any, TypeVar

from datahub_freshness_action.runtime.pipeline import Pipeline

Opened = TypeVar("Opened", bound=Pipeline[Any])


def pipeline_for_reading(kind: type[Opened], path: Path) -> Opened:
    """It reaches no warehouse, receiver or language model, so their secrets need not be set."""
    return kind.from_file(path, without=("freshness_config", "model", "notify", "upstream"))
