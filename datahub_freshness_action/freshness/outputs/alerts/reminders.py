"""The messages that only some routes ask for: reminders, and warnings that data is late."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta

from datahub_freshness_action.catalog.read.stewards import read_stewards
from datahub_freshness_action.freshness.decide.cases import Case
from datahub_freshness_action.freshness.decide.mutes import muted_until
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.outcomes import Results
from datahub_freshness_action.freshness.outputs.alerts import messages
from datahub_freshness_action.freshness.outputs.alerts.grouping import Addressed
from datahub_freshness_action.freshness.outputs.alerts.mutes import MuteStore
from datahub_freshness_action.notify.messages import Audience
from datahub_freshness_action.notify.routes import Route, routes_for


def reminders_due(case: Case, told: Sequence[Route], now: datetime) -> Mapping[str, datetime]:
    """For each route that was told of the case and asks for reminders, when its next one is due."""
    if case.announced_at is None:
        return {}
    # A time in the future was noted under a wrong clock.
    start, last = (
        min(datetime.fromtimestamp(each, UTC), now)
        for each in (case.announced_at, case.reminded_at or case.announced_at)
    )
    intervals: dict[str, timedelta] = {
        route.key: route.remind_every for route in told if route.remind_every
    }
    return {key: start + ((last - start) // each + 1) * each for key, each in intervals.items()}


def late_warnings(results: Results, pipeline: FreshnessPipeline) -> Iterator[Addressed]:
    """For the datasets whose record has just turned late. A view's source has its own."""
    routes, now = pipeline.config.notify, pipeline.clock()
    if not any(route.warn_when_late for route in routes):
        return
    late = {
        urn: each.finding
        for urn, each in results.outcomes.items()
        if each.finding and each.finding.late and each.expectation and each.write == "verified"
        if not each.previous.has("late")
    }
    windows = MuteStore(pipeline).windows() if late else []
    wanting = {route.key for route in routes if route.warn_when_late}
    for urn, stewards in read_stewards(pipeline.catalog.reader, late).items():
        if not muted_until(windows, urn, now):
            chosen = routes_for(routes, Audience(frozenset([urn]), *stewards))
            message = messages.late_warning(late[urn], pipeline.name, pipeline.web_address)
            yield Addressed(urn, message, tuple(each.key for each in chosen if each.key in wanting))
