"""Opens and closes cases from findings, and writes their incidents and messages.

The case is saved first. Then its incident and message are written, and the case is saved again.
Their ids follow from the case, so work that a crash or another replica interrupts is finished
later, and only once.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cache, partial
from itertools import filterfalse
from typing import Any

from datahub_freshness_action.catalog.errors import CatalogUnavailable
from datahub_freshness_action.catalog.read.impact import Impact, impacts
from datahub_freshness_action.catalog.write.retry import Failures, retried
from datahub_freshness_action.common.globs import Globs
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.common.threads import in_background
from datahub_freshness_action.freshness.decide.cases import Broken, Case
from datahub_freshness_action.freshness.decide.finding import Finding
from datahub_freshness_action.freshness.decide.mutes import Window, held_back_until
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.outcomes import Results
from datahub_freshness_action.freshness.outputs.alerts.acknowledging import acknowledgements
from datahub_freshness_action.freshness.outputs.alerts.audiences import (
    further_routes,
    newcomers_in,
    one_by_one,
    own_routes,
    routable_at_last,
)
from datahub_freshness_action.freshness.outputs.alerts.case_store import CaseStore
from datahub_freshness_action.freshness.outputs.alerts.conditions import (
    DATABASE,
    Observation,
    observe,
)
from datahub_freshness_action.freshness.outputs.alerts.grouping import Addressed
from datahub_freshness_action.freshness.outputs.alerts.incidents import Incidents
from datahub_freshness_action.freshness.outputs.alerts.messages import Story, reminder
from datahub_freshness_action.freshness.outputs.alerts.mutes import MuteStore
from datahub_freshness_action.freshness.outputs.alerts.notifier import Notifier
from datahub_freshness_action.freshness.outputs.alerts.reminders import late_warnings, reminders_due
from datahub_freshness_action.freshness.outputs.alerts.takeover import inherit_cases
from datahub_freshness_action.freshness.outputs.alerts.transitions import Transitions, move
from datahub_freshness_action.notify.outbox import Outbox

_BETWEEN_LOOKS_AT_MUTES = timedelta(seconds=10)


@dataclass
class Followup:
    """What the reconciler must do after a round of alerts. Each map is by dataset."""

    read_again_at: dict[str, datetime] = field(default_factory=dict)
    failures: Failures = field(default_factory=dict)
    waiting: dict[str, Future[Any]] = field(default_factory=dict)


class AlertManager:
    """`one_shot` is for a run that ends, and so cannot come back for a second reading."""

    def __init__(self, pipeline: FreshnessPipeline, outbox: Outbox, *, one_shot: bool) -> None:
        self._pipeline = pipeline
        self._one_shot = one_shot
        self._outbox = outbox
        self._notifier = Notifier(pipeline, outbox, may_wait=not one_shot)
        self._is_on = bool(pipeline.config.incidents or pipeline.config.notify)
        self._left_open: set[str] | None = None
        self._first_read_at: dict[str, datetime] = {}
        self._raised_unsaved: dict[str, Case] = {}
        """Cases whose incident this process has raised, and which are not yet saved as raised."""
        self._walks: dict[str, Future[dict[str, Impact]]] = {}
        """By case, the search for its impact, which takes long under a wide root."""
        self._muted: dict[str, Story] = {}
        """By dataset, the cases whose message a mute holds back."""
        self._mutes_read_at = pipeline.clock()

    def take(self, results: Results, progress: Progress) -> Followup:
        self._notifier.begin()
        observations = self._relevant(observe(results, self._pipeline))
        followup = Followup()
        self._notifier.forget(results.outcomes)
        for urn in self._muted.keys() & results.outcomes.keys():
            del self._muted[urn]

        def attempt(_failed: Iterable[str]) -> Failures:
            """Cases depend on each other, so each attempt takes them all."""
            nonlocal followup
            followup = self._attempt(observations, progress)
            return followup.failures

        retried(attempt(()), attempt, progress)
        for key, observation in observations.items():
            if isinstance(broken := observation.condition, Broken):
                first = self._first_read_at.get(key, broken.checked_at)
                self._first_read_at[key] = min(first, broken.checked_at)
            else:
                self._first_read_at.pop(key, None)
        self._notifier.warn(list(late_warnings(results, self._pipeline)))
        return followup

    def tick(self) -> list[str]:
        """Sends what has waited for its group. Returns the datasets whose mute has changed."""
        muted, now = self._notifier.send_gathered(), self._pipeline.clock()
        if not self._muted or abs(now - self._mutes_read_at) < _BETWEEN_LOOKS_AT_MUTES:
            return muted
        windows, self._mutes_read_at = MuteStore(self._pipeline).windows(), now
        freed = [
            urn
            for urn, story in self._muted.items()
            if not held_back_until(windows, story.key, story.datasets, now)
        ]
        for urn in freed:
            del self._muted[urn]
        return muted + freed

    def send_digest(self) -> None:
        """To be called when the catalog has been walked, and no timer is waiting."""
        if all(walk.done() for walk in self._walks.values()):
            self._notifier.send_digest(at_once=self._one_shot)

    def unsettled_datasets(self) -> list[str]:
        """The datasets with a pending alert or an unfinished case. Discovery may miss them."""
        pipeline, inherited = self._pipeline, list[str]()
        try:
            for name in pipeline.config.previous_names:
                keys = CaseStore(pipeline, name).unsettled_keys()
                inherit_cases(pipeline, name, keys)
                inherited += keys
            keys = [*CaseStore(pipeline).unsettled_keys(), *inherited]
        except CatalogUnavailable:
            if self._is_on:
                raise
            keys = []  # With alerts off, the token may lack the right to look.
        self._left_open = {key for key in keys if not key.startswith(DATABASE)}
        self._drop_removed_databases(set(keys) - self._left_open)
        return sorted(self._left_open)

    def _drop_removed_databases(self, keys: Iterable[str]) -> None:
        """No reading will ever end their cases. A failure is tried again after the next walk."""
        present = Globs(DATABASE + each.label for each in self._pipeline.config.databases)
        if removed := [key for key in keys if not present.match(key)]:
            self._attempt(dict.fromkeys(removed, Observation("dropped")), Progress())

    def _relevant(self, observations: dict[str, Observation]) -> dict[str, Observation]:
        """With alerts turned off no case opens, but one that was left open still ends."""
        if self._is_on:
            return observations
        left_open = self.unsettled_datasets() if self._left_open is None else self._left_open
        return {
            key: observations[key]
            for key in observations.keys() & left_open
            if not isinstance(observations[key].condition, Broken)
        }

    def _attempt(self, observations: Mapping[str, Observation], progress: Progress) -> Followup:
        cases, now = CaseStore(self._pipeline), self._pipeline.clock()
        transitions = move(
            cases, observations, self._first_read_at, now=now, one_shot=self._one_shot
        )
        followup = Followup(self._second_readings(transitions))
        failures = self._open(transitions, followup, progress)
        failures |= self._prune(transitions, progress)
        failures |= self._finish(transitions, failures, progress)
        for case in failures:
            for key in transitions.touched[case]:
                if key != case:  # Its pending alert leads the next attempt to this case.
                    cases[key].alert = cases.stored(key).alert
        failures |= cases.save()
        for case in transitions.touched.keys() - failures.keys():
            self._raised_unsaved.pop(case, None)
        for case, failure in failures.items():
            key = transitions.touched[case][0]
            findings = observations[key].findings
            followup.failures[findings[0].urn if findings else key] = failure
        return followup

    def _open(self, transitions: Transitions, followup: Followup, progress: Progress) -> Failures:
        """Saves the cases, and gives those that are open their incident and their message."""
        cases = transitions.cases
        stories = self._stories(transitions)
        mutes = cache(lambda: MuteStore(self._pipeline).windows())
        is_muted = partial(self._is_muted, mutes, followup)
        audible = self._not_muted(stories, is_muted)
        further, untold = self._further(stories, cases, is_muted)
        unannounced = {
            k: s for k, s in audible.items() if not (s.case.is_announced or self._notifier.holds(s))
        }
        unraised = {
            key: story
            for key, story in stories.items()
            if self._has_incidents(story) and not story.case.has_incident
        }
        impact = self._impacts(unannounced | further | unraised, transitions.touched, progress)
        for key in self._walks.keys() & transitions.touched.keys():
            followup.waiting[stories[key].lead.urn] = self._walks[key]
            unannounced.pop(key, None)
            further.pop(key, None)
            unraised.pop(key, None)
        shared = (s for s in (unannounced | further).values() if s.is_database or s.findings[1:])
        members = (each for story in shared for each in one_by_one(story))
        own = own_routes(self._pipeline, filterfalse(is_muted, members))
        announcements = self._notifier.prepare(unannounced, impact, transitions.fires_at, own)
        announcements |= self._notifier.prepare_further(further, impact, untold, own)
        for key, announcement in announcements.items():
            cases[key].case = announcement.applied_to(cases[key].case)

        unsaved = cases.save_cases()
        grown = {key for key in transitions.grown if stories[key].case.has_incident}
        raising = [stories[key] for key in [*unraised, *grown] if key not in unsaved]
        self._raised_unsaved |= {each.key: each.case for each in raising}
        unwritten = Incidents(self._pipeline, progress).open(raising, impact)
        for key in unraised.keys() - unsaved.keys() - unwritten.keys():
            cases[key].case = replace(cases[key].case, has_incident=True)
        posted = {key: each for key, each in announcements.items() if key not in unsaved}
        unposted = self._notifier.announce(posted)
        for key in posted.keys() - unposted.keys():
            cases[key].case = cases[key].case.announced(self._pipeline.clock())
        told = [replace(s, case=cases[k].case) for k, s in audible.items() if k not in unsaved]
        return unsaved | unwritten | unposted | self._remind(told, untold, cases, followup)

    def _stories(self, transitions: Transitions) -> dict[str, Story]:
        """Of the open cases. One that reached nobody starts again when a route fits it."""
        cases = transitions.cases
        for entry in map(cases.__getitem__, transitions.findings):
            if entry.case.is_announced and entry.case.announced_at is None:
                # Format 1 does not store when, so its reminders count from now.
                entry.case = entry.case.announced(self._pipeline.clock())
        stories = {k: self._story(k, cases[k].case, f) for k, f in transitions.findings.items()}
        if self._pipeline.config.notify:
            for key in routable_at_last(self._pipeline, stories.values()):
                cases[key].case = cases[key].case.unannounced()
                stories[key] = replace(stories[key], case=cases[key].case)
        return stories

    def _further(
        self, stories: Mapping[str, Story], cases: CaseStore, is_muted: Callable[[Story], bool]
    ) -> tuple[dict[str, Story], dict[str, tuple[str, ...]]]:
        """The announced cases that further routes must hear of, and those routes."""
        concerned = stories.values() if self._pipeline.config.notify else ()
        newcomers = [new for story in concerned for new in newcomers_in(story) if not is_muted(new)]
        untold, reached = further_routes(self._pipeline, self._outbox, newcomers)
        findings = defaultdict(list)
        for each in newcomers:
            findings[each.key].append(each.lead)
        for key, urns in reached.items():
            cases[key].case = cases[key].case.routed_for(urns)
        return {key: replace(stories[key], findings=findings[key]) for key in untold}, untold

    def _remind(
        self,
        stories: list[Story],
        just_told: Mapping[str, Sequence[str]],
        cases: CaseStore,
        followup: Followup,
    ) -> Failures:
        """Each reminder rests on a reading of its own, so none is sent about data that is back."""
        routes, now = self._pipeline.config.notify, self._pipeline.clock()
        if not any(route.remind_every for route in routes):
            return {}
        told = {each.key: self._outbox.present_routes(each.case.routes) for each in stories}
        times = {each.key: reminders_due(each.case, told[each.key], now) for each in stories}
        asking = {each.key: each for each in stories if times[each.key]}
        answered = acknowledgements(self._pipeline, {k: each.case for k, each in asking.items()})
        reminders = [
            Addressed(
                key,
                reminder(story, due_at, now),
                () if route in just_told.get(key, ()) else (route,),
            )
            for key, story in asking.items()
            for route, due_at in times[key].items()
            if due_at <= now and key not in answered
        ]
        failures = self._notifier.remind(reminders)
        for key in {each.key for each in reminders} - failures.keys():
            cases[key].case = replace(cases[key].case, reminded_at=int(now.timestamp()))
        for key in asking.keys() - answered.keys() - failures.keys():
            lead, due_at = (
                asking[key].lead,
                min(reminders_due(cases[key].case, told[key], now).values()),
            )
            followup.read_again_at[lead.urn] = max(due_at, lead.read_again_at or due_at)
        return failures

    def _prune(self, transitions: Transitions, progress: Progress) -> Failures:
        """Updates the incidents of the shared cases that go on without a dropped member."""
        cases, observations = transitions.cases, transitions.observations
        stories = [
            self._story(key, case, ())
            for key, concerned in transitions.touched.items()
            if (case := cases[key].case).is_open
            and case.has_incident
            and any(observations[each].condition == "dropped" for each in concerned if each != key)
        ]
        return Incidents(self._pipeline, progress).prune(stories)

    def _finish(self, transitions: Transitions, failures: Failures, progress: Progress) -> Failures:
        """Resolves the incidents of the cases that have closed, and announces recoveries."""
        cases, observations = transitions.cases, transitions.observations
        stories = []
        for key in transitions.touched:
            entry, raised = cases[key], self._raised_unsaved.get(key)
            known = (entry.case, *entry.unfinished) if entry.case.is_open else entry.unfinished
            if raised and all(each.generation != raised.generation for each in known):
                # Another replica closed it, perhaps before there was an incident to resolve.
                entry.unfinished += (replace(raised, routes=(), ending=entry.case.ending),)
            concerned = (observations[each] for each in transitions.touched[key])
            ended = [each for each in concerned if not isinstance(each.condition, Broken)]
            findings = [finding for each in ended for finding in each.findings]
            well = [f for each in ended if each.condition == "recovered" for f in each.findings]
            stories += [
                self._story(key, case, well if case.ending == "recovered" else findings)
                for case in entry.unfinished
            ]
        failed = Incidents(self._pipeline, progress).resolve(filter(self._has_incidents, stories))
        failed |= self._notifier.announce_endings(stories)
        for key in transitions.touched.keys() - failed.keys() - failures.keys():
            cases[key].unfinished = ()
        return failed

    def _story(self, key: str, case: Case, findings: Iterable[Finding]) -> Story:
        return Story(self._pipeline.name, self._pipeline.web_address, key, case, tuple(findings))

    def _second_readings(self, transitions: Transitions) -> dict[str, datetime]:
        cases, times = transitions.cases, {}
        for key, when in transitions.read_again_at.items():
            finding, alert = transitions.observations[key].findings[0], cases[key].alert
            # Under `min_interval`, asking sooner would only bring the same reading back.
            times[finding.urn] = max(when, finding.read_again_at or when)
            if alert and not alert.joined:
                self._notifier.expect(
                    finding.urn, transitions.fires_at[alert.case], times[finding.urn]
                )
                is_new = alert.case == key and not cases.stored(key).alert
                if self._one_shot and is_new and when <= self._pipeline.clock():
                    cases[key].alert = None  # Its second reading follows at once.
        return times

    def _not_muted(
        self, stories: Mapping[str, Story], is_muted: Callable[[Story], bool]
    ) -> dict[str, Story]:
        """Those of the cases about which a message may still have to be sent."""
        routes = self._pipeline.config.notify
        reminds = any(route.remind_every for route in routes)
        wanted = {
            k: s for k, s in stories.items() if routes and (reminds or not s.case.is_announced)
        }
        return {key: story for key, story in wanted.items() if not is_muted(story)}

    def _is_muted(
        self, mutes: Callable[[], Sequence[Window]], followup: Followup, story: Story
    ) -> bool:
        """If so, it is read again when the mute ends."""
        if until := held_back_until(mutes(), story.key, story.datasets, self._pipeline.clock()):
            followup.read_again_at[story.lead.urn] = until
            self._muted[story.lead.urn] = story
        return until is not None

    def _has_incidents(self, story: Story) -> bool:
        """An incident that was raised is still resolved after `incidents` has been turned off."""
        return not story.is_database and (
            self._pipeline.config.incidents or story.case.has_incident
        )

    def _impacts(
        self, stories: Mapping[str, Story], touched: Iterable[str], progress: Progress
    ) -> dict[str, Impact]:
        """Those that are ready. Of the `touched` cases, only the others stay in `_walks`.

        For a shared case, the owners of the waiting datasets are concerned too.
        """
        earlier = {key: self._walks.pop(key, None) for key in touched}
        walks = {key: walk for key, walk in earlier.items() if walk and key in stories}
        if concerned := {
            key: [key, *(finding.urn for finding in story.findings)]
            for key, story in stories.items()
            if not story.is_database and key not in walks
        }:
            walk = in_background(partial(impacts, self._pipeline.catalog, concerned), "impact")
            walks |= dict.fromkeys(concerned, walk)
            progress.wait_briefly([walk])
        self._walks |= {key: walk for key, walk in walks.items() if not walk.done()}
        return {key: walk.result()[key] for key, walk in walks.items() if key not in self._walks}
