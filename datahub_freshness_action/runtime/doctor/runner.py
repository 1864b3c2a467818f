"""Runs the checks side by side, so that something that is down is waited for only once."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from datahub_freshness_action.catalog.checks import check_editing
from datahub_freshness_action.common.checks import CheckResult, problem, warning
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.files import may_write
from datahub_freshness_action.common.pipeline_file import load_pipeline_file
from datahub_freshness_action.events.checks import check_source, reads_the_events_api
from datahub_freshness_action.events.transports.events_api import offset_urns
from datahub_freshness_action.runtime.doctor import of_datahub, of_routes
from datahub_freshness_action.runtime.doctor.examination import (
    Check,
    Checks,
    Examination,
    NotChecked,
)
from datahub_freshness_action.runtime.doctor.feature_checks import FeatureChecks
from datahub_freshness_action.runtime.pipeline import Pipeline

logger = logging.getLogger(__name__)

_MOST_AT_ONCE = 32


def examine(
    path: Path,
    find_class: Callable[[Path], type[Pipeline[Any]]],
    own: FeatureChecks,
    *,
    send_test: bool = False,
    reader: bool = False,
) -> Iterator[tuple[str, CheckResult]]:
    """Each result with its subject, in order. With `reader`, the token should write nothing."""
    exam = Examination(path, find_class, is_reader=reader)
    with closing(exam), ThreadPoolExecutor(_MOST_AT_ONCE) as pool:
        checks = _checks(exam, own, send_test=send_test)
        running = [(subject, pool.submit(_results, check, exam)) for subject, check in checks]
        for subject, results in running:
            yield from ((subject, each) for each in results.result())


def _checks(exam: Examination[Any], own: FeatureChecks, *, send_test: bool) -> Checks:
    yield "config", partial(_check_config, own.config)
    yield "server", of_datahub.server
    yield "token", of_datahub.token
    yield "listing", of_datahub.listing
    yield "lineage", of_datahub.lineage
    yield from own.reading
    if exam.is_reader:
        yield "reader", of_datahub.reader
    else:
        yield from own.writing
        yield "vocabulary", of_datahub.vocabulary
        yield "events", _check_events
        yield "dead letters", _check_dead_letters
    with suppress(NotChecked):
        yield from own.others(exam)
    if not exam.is_reader:
        yield from _route_checks(exam, send_test)


def _route_checks(exam: Examination[Any], send_test: bool) -> Checks:
    if send_test:
        yield "notify", of_routes.nothing_to_test
    with suppress(NotChecked):
        routes = exam.pipeline().config.notify
        yield "notify", of_routes.outbox
        for position, route in enumerate(routes):
            subject = f"notify[{position}] ({route.key})"
            yield subject, partial(of_routes.receiver, route, send=send_test)
            yield subject, partial(of_routes.filters, route)


def _results(check: Check, exam: Examination[Any]) -> list[CheckResult]:
    results: list[CheckResult] = []
    try:
        results.extend(check(exam))
    except NotChecked as reason:
        results.append(warning(str(reason)))
    except ExplainedError as error:
        results.append(problem(str(error)))
    except Exception:
        logger.exception("This is a bug. Please report it with this text.")
        results.append(problem("This check broke. Please report the text on standard error."))
    return results


def _check_config(describe: Check, exam: Examination[Any]) -> Iterator[CheckResult]:
    exam.pipeline.or_its_error()
    summary, *remarks = describe(exam)
    yield summary
    if not exam.file().enabled:
        yield warning("The Action will not start. Remove `enabled: false`.")
    yield from remarks


def _check_dead_letters(exam: Examination[Any]) -> Iterator[CheckResult]:
    """Only a warning, since the Action may run as another user or in another folder."""
    with suppress(NotChecked):
        if not may_write(path := exam.pipeline().dead_letter_path.absolute()):
            yield warning(
                f"{path} cannot be written, so a corrupt event would stop the Action. "
                "Set `dead_letter_path`."
            )


def _check_events(exam: Examination[Any]) -> Iterator[CheckResult]:
    exam.file()  # If the file is invalid, this check is skipped.
    if not yaml.safe_load(exam.path.read_bytes()).get("source"):
        yield warning("There is no `source`. Add one to run the Action, or to record its events.")
        return
    pipeline = load_pipeline_file(exam.path, with_source=True)
    if pipeline.source:
        yield from check_source(pipeline, pipeline.source)
        if reads_the_events_api(pipeline.source) and not exam.pipeline().config.dry_run:
            urn = offset_urns(pipeline.name)[0]
            yield check_editing(exam.catalog(), urn, "save its place in the Events API")
