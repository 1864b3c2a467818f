"""The one public function, for a task in Airflow, Dagster or any other Python scheduler."""

import json
from datetime import timedelta
from os import PathLike
from pathlib import Path
from typing import Any

from click import unstyle

from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.common.times import parse_duration
from datahub_freshness_action.freshness.commands.reports.as_json import render_json
from datahub_freshness_action.freshness.commands.reports.as_text import render_text
from datahub_freshness_action.freshness.commands.waiting import status_within
from datahub_freshness_action.freshness.commands.without_secrets import pipeline_without_secrets

__all__ = ["NotFresh", "wait_until_fresh"]


class NotFresh(Exception):
    """Its text is the report of `status`, and `report` is that command's JSON."""

    def __init__(self, text: str, report: dict[str, Any] | None = None) -> None:
        super().__init__(text)
        self.report = report or {}


def wait_until_fresh(
    config: str | PathLike[str],
    *datasets: str,
    timeout: str | float | timedelta = "30m",
    ignore_upstream: bool = False,
) -> dict[str, Any]:
    """As `status --wait`. Returns its JSON once all are fresh, and raises `NotFresh` otherwise.

    `config` is the pipeline file. Each dataset is a URN or a glob, and none stands for all.
    A `timeout` that is a number counts seconds.
    """
    if not all(isinstance(each, str) for each in datasets):
        raise TypeError("Give each dataset as an argument of its own, such as `*names`.")
    patience = parse_duration(timeout) if isinstance(timeout, str) else timeout
    if not isinstance(patience, timedelta):
        patience = timedelta(seconds=patience)
    with pipeline_without_secrets(Path(config), with_history=False) as pipeline:
        names = [each.strip() for each in datasets]
        report = status_within(
            pipeline, names, Progress(), patience, ignore_upstream=ignore_upstream
        )
    answer: dict[str, Any] = json.loads(render_json(report))
    if report.conclusion.exit_code:
        raise NotFresh(unstyle(render_text(report)), answer)
    return answer
