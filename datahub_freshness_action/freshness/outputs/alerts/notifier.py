"""Decides who is told about a case, and whether in a message of its own or in a digest."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from datahub_freshness_action.catalog.documents import DocumentNotSaved, Documents
from datahub_freshness_action.catalog.read.impact import Impact
from datahub_freshness_action.catalog.write.retry import Failures
from datahub_freshness_action.common.text import printable
from datahub_freshness_action.common.times import parse_instant
from datahub_freshness_action.databases.readings import CLOCK_SKEW
from datahub_freshness_action.freshness.decide.cases import Case
from datahub_freshness_action.freshness.decide.mutes import held_back_until
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.outputs.alerts import messages
from datahub_freshness_action.freshness.outputs.alerts.audiences import OwnRoutes
from datahub_freshness_action.freshness.outputs.alerts.case_store import CaseStore
from datahub_freshness_action.freshness.outputs.alerts.grouping import (
    Addressed,
    Announcement,
    grouped,
    routed,
    schema_of,
)
from datahub_freshness_action.freshness.outputs.alerts.messages import Story
from datahub_freshness_action.freshness.outputs.alerts.mutes import MuteStore
from datahub_freshness_action.notify.messages import Audience
from datahub_freshness_action.notify.outbox import Outbox
from datahub_freshness_action.notify.routes import routes_for

logger = logging.getLogger(__name__)

_DIGEST_RETRY = timedelta(seconds=30)
# More than this at one time would flood a channel, so they are sent as a digest.
_MOST_AT_ONCE = 10
_TO_FIX = "Freshness: {} things to fix"
_RECOVERED = "Freshness: {} things have recovered"

_STILL_TO_FIX = "Reminder: {} things to fix"
_LATE = "Freshness: {} things are late"
GROUP_WAIT = timedelta(minutes=2)
"""A message waits at most this long for other cases of its schema that are about to open."""


class Notifier:
    """What was already broken when messages were first turned on is held for one digest.

    Nothing that is held is marked as announced, so a restart loses none of it.
    """

    def __init__(self, pipeline: FreshnessPipeline, outbox: Outbox, *, may_wait: bool) -> None:
        self._may_wait = may_wait
        self._pagers = {each.key for each in pipeline.config.notify if each.type == "pagerduty"}
        self._expected: dict[str, dict[str, datetime]] = defaultdict(dict)
        """By schema and dataset, when a pending alert is to be confirmed."""
        self._gathered: dict[str, tuple[datetime, dict[str, Announcement]]] = {}
        """By schema, those that wait for others, and since when."""
        self._pipeline = pipeline
        self._outbox = outbox
        self._held: dict[str, Announcement] = {}
        self._muted_meanwhile: list[str] = []
        self._digest_delayed_at = self._digest_not_before = pipeline.clock()
        self._first_run_at: datetime | None = None

    def begin(self) -> None:
        """Save when messages were first turned on, unless an earlier run has."""
        if self._pipeline.config.notify and not _has_passed(self._first_run_at, self._pipeline):
            self._first_run_at = _first_run_at(self._pipeline)

    def prepare(
        self,
        stories: Mapping[str, Story],
        impacts: Mapping[str, Impact],
        fires_at: Mapping[str, datetime],
        own: OwnRoutes,
    ) -> dict[str, Announcement]:
        """Returns the announcements to post now, and holds the others for the digest."""
        made = {}
        for key, story in stories.items():
            routes = self._routes(story, impacts.get(key))
            if story.is_database:  # It has no owner, but its tables do.
                routes = routes.union(*own[key].values())
            made[key] = self._make(story, impacts.get(key), sorted(routes), own)
        old = [key for key in made if self._is_old(fires_at.get(key))]
        self._held |= {key: made.pop(key) for key in old}
        now = self._pipeline.clock()
        for key in list(made):
            schema = schema_of(key)
            if schema in self._gathered or self._awaits_others(schema, now):
                self._gathered.setdefault(schema, (now, {}))[1][key] = made.pop(key)
        return grouped(made)

    def prepare_further(
        self,
        stories: Mapping[str, Story],
        impacts: Mapping[str, Impact],
        routes: Mapping[str, Sequence[str]],
        own: OwnRoutes,
    ) -> dict[str, Announcement]:
        """For cases that other routes have heard of."""
        return grouped(
            {k: self._make(s, impacts.get(k), routes[k], own) for k, s in stories.items()}
        )

    def announce(
        self, announcements: Mapping[str, Announcement], most: int = _MOST_AT_ONCE
    ) -> Failures:
        return self._post(
            [each.addressed(key) for key, each in announcements.items()], _TO_FIX, most
        )

    def announce_endings(self, stories: Sequence[Story]) -> Failures:
        """A recovery goes only to the routes that were told of the break."""
        now, addressed = self._pipeline.clock(), []
        for story in (each for each in stories if each.case.has_good_news):
            routes = tuple(each for each in story.case.routes if each not in story.case.pagers)
            addressed.append(Addressed(story.key, messages.recovery(story, now), routes))
        return self._post(addressed, _RECOVERED) | self._post(
            self._resolutions(stories), _RECOVERED
        )

    def remind(self, reminders: Sequence[Addressed]) -> Failures:
        return self._post(reminders, _STILL_TO_FIX)

    def warn(self, warnings: Sequence[Addressed]) -> None:
        for failure in self._post(warnings, _LATE).values():
            logger.warning("A warning of late data was lost: %s", printable(failure.detail))

    def forget(self, urns: Iterable[str]) -> None:
        """They have just been read, so `expect` is told again of those that are still pending."""
        for urn in urns if self._expected else ():
            self._expected.get(schema_of(urn), {}).pop(urn, None)

    def expect(self, urn: str, fires_at: datetime, second_reading_at: datetime) -> None:
        """The digest waits for an old break that is still to be confirmed."""
        if self._is_old(fires_at):
            now = self._pipeline.clock()
            until = self._digest_not_before if self._is_digest_delayed() else now
            self._digest_delayed_at, self._digest_not_before = now, max(until, second_reading_at)
        elif self._may_wait:
            self._expected[schema_of(urn)][urn] = second_reading_at

    def holds(self, story: Story) -> bool:
        _, gathered = self._gathered.get(schema_of(story.key), (None, {}))
        held = self._held.get(story.key) or gathered.get(story.key)
        return held is not None and held.generation == story.case.generation

    def send_digest(self, *, at_once: bool) -> None:
        if self._held and (at_once or not self._is_digest_delayed()):
            if self._send(self._held, most=1):
                self._held.clear()
            else:
                self._digest_not_before = self._pipeline.clock() + _DIGEST_RETRY

    def send_gathered(self) -> list[str]:
        """Returns the datasets that were muted while they waited, here or for the digest.

        Like those whose message fails, they are taken up again at their next reading.
        """
        ready: dict[str, Announcement] = {}
        for schema, (since, _) in list(self._gathered.items()):
            if not self._awaits_others(schema, since):
                ready |= self._gathered.pop(schema)[1]
        if ready:
            self._send(ready, _MOST_AT_ONCE)
        muted, self._muted_meanwhile = self._muted_meanwhile, []
        return muted

    def _awaits_others(self, schema: str, since: datetime) -> bool:
        now, latest = self._pipeline.clock(), since + GROUP_WAIT
        times = self._expected.get(schema, {}).values()
        return since <= now <= latest and any(now - GROUP_WAIT < each <= latest for each in times)

    def _send(self, held: Mapping[str, Announcement], most: int) -> bool:
        """As in any announcement, the cases are saved before and after."""
        cases, now = CaseStore(self._pipeline), self._pipeline.clock()
        cases.read(held)
        windows = MuteStore(self._pipeline).windows()
        muted = {k for k, each in held.items() if held_back_until(windows, k, each.datasets, now)}
        self._muted_meanwhile += [urn for key in muted for urn in held[key].datasets]
        pending = grouped(
            {
                key: each._replace(alert_key=case.alert_key, group=case.group)
                for key, each in held.items()
                if (case := cases[key].case).is_open
                and key not in muted
                and not case.is_announced
                and case.generation == each.generation
            }
        )
        for key, each in pending.items():
            cases[key].case = each.applied_to(cases[key].case)
        if failures := cases.save() or self.announce(pending, most):
            detail = next(iter(failures.values())).detail
            logger.warning("The digest will be posted later: %s", printable(detail))
            return False
        for key in pending:
            cases[key].case = cases[key].case.announced(self._pipeline.clock())
        cases.save()
        return True

    def _resolutions(self, stories: Sequence[Story]) -> list[Addressed]:
        """A group's alert is resolved with its last case. Ours are saved as closed already, so of
        two replicas that each close one, at least one finds none left."""
        paged = [each for each in stories if each.case.pagers]
        cases, resolutions = CaseStore(self._pipeline), {}
        cases.read(key for story in paged for key in story.case.group)
        for story in paged:
            alert_key, others = story.case.alert_key, (cases[key].case for key in story.case.group)
            still_open = (each for each in others if each.is_open and each.alert_key == alert_key)
            busy = {route for each in still_open for route in self._present_pagers(each)}
            for route in self._present_pagers(story.case) - busy:
                resolutions[alert_key, route] = Addressed(
                    story.key, messages.resolution(story), (route,)
                )
        return list(resolutions.values())

    def _present_pagers(self, case: Case) -> set[str]:
        """A renamed one may be any of them. PagerDuty ignores the end of an alert that it lacks."""
        return set(case.pagers) if self._pagers.issuperset(case.pagers) else self._pagers

    def _is_digest_delayed(self) -> bool:
        """A delay that begins in the future was set by a wrong clock, so it is over."""
        return self._digest_delayed_at <= self._pipeline.clock() < self._digest_not_before

    def _post(
        self, addressed: Sequence[Addressed], heading: str, most: int = _MOST_AT_ONCE
    ) -> Failures:
        """Returns, by case, the messages that the outbox may not have. Posting again is safe."""
        try:
            self._outbox.post(routed(addressed, heading, most, self._pagers))
        except DocumentNotSaved as error:
            return {key: error.failure for key, _, routes in addressed if routes}
        return {}

    def _routes(self, story: Story, impact: Impact | None) -> set[str]:
        datasets = story.datasets
        audience = Audience(datasets)
        if impact:
            audience = Audience(datasets | {story.key}, impact.owners, impact.domains, impact.tags)
        return {route.key for route in routes_for(self._pipeline.config.notify, audience)}

    def _make(
        self, story: Story, impact: Impact | None, routes: Sequence[str], own: OwnRoutes
    ) -> Announcement:
        case, message = story.case, messages.opening(story, impact)
        pagers = tuple(each for each in routes if each in self._pagers)
        return Announcement(
            case.generation,
            message,
            tuple(routes),
            pagers,
            story.datasets,
            frozenset(urn for urn in story.datasets if own[story.key].get(urn, routes)),
            case.alert_key,
            case.group,
        )

    def _is_old(self, fires_at: datetime | None) -> bool:
        return bool(self._first_run_at and fires_at and fires_at <= self._first_run_at)


def _first_run_at(pipeline: FreshnessPipeline) -> datetime:
    documents, now = Documents(pipeline.catalog, pipeline.name, "first-run"), pipeline.clock()
    [document] = documents.read(["notify"]).values()
    with suppress(ValueError):
        if _has_passed(saved := parse_instant(str(document.content.get("at"))), pipeline):
            return saved
    # If another replica is first, its instant is as good as this one.
    pipeline.writer.upsert([documents.replacement(document, {"at": now.isoformat()})])
    return now


def _has_passed(instant: datetime | None, pipeline: FreshnessPipeline) -> bool:
    """One in the future was noted under a wrong clock."""
    return instant is not None and instant <= pipeline.clock() + CLOCK_SKEW
