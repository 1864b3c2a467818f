"""The mutes that people set while the monitor runs, in one document for each pipeline."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from datahub_freshness_action.catalog.documents import (
    DocumentNotSaved,
    Documents,
    content_of,
    parsed,
)
from datahub_freshness_action.catalog.write.retry import Failures, retried_briefly
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.freshness.decide.mutes import LONGEST_MUTE, Window
from datahub_freshness_action.freshness.history.database import RETENTION
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline

MOST_MUTES = 1_000
"""Those that have ended are kept for `slo`, and make room for new ones."""
LONGEST_TEXT = 500
_KEY = "mutes"


@dataclass(frozen=True)
class _Stored:
    windows: tuple[Window, ...] = ()


class MuteStore:
    def __init__(self, pipeline: FreshnessPipeline) -> None:
        self._pipeline = pipeline
        names = dict.fromkeys([pipeline.name, *pipeline.config.previous_names])
        self._documents = [Documents(pipeline.catalog, name, _KEY) for name in names]
        """Ours first. What was set before a rename still holds."""

    def windows(self) -> list[Window]:
        """Past, present and coming, with those of the pipeline file."""
        contents = (each.read([_KEY])[_KEY].content for each in self._documents)
        stored = (w for each in contents for w in (parsed(_Stored, each) or _Stored()).windows)
        return [*(each.window for each in self._pipeline.config.mute), *stored]

    def mute(self, match: str, start: datetime, length: timedelta, reason: str, by: str) -> Window:
        """A start in the past counts as now, so a mute cannot rewrite the history."""
        now = self._pipeline.clock()
        if max(len(match), len(reason)) > LONGEST_TEXT:
            raise ExplainedError(
                f"A mute's name and its reason may have {LONGEST_TEXT} characters."
            )
        if start - now + length <= timedelta(0):
            raise ExplainedError("That mute would have ended already. Give a later time.")
        if start - now > LONGEST_MUTE - length:
            raise ExplainedError(
                f"A mute must end within {LONGEST_MUTE.days} days. To stop monitoring a "
                "dataset, `exclude` it."
            )
        window = Window(match, max(start, now), start + length, reason, by)

        def added(windows: list[Window]) -> list[Window]:
            kept = [w for w in windows if w != window and w.end and w.end > now - RETENTION]
            ended = [each for each in kept if each.end and each.end <= now]
            if len(kept) - len(ended) >= MOST_MUTES:
                raise ExplainedError(f"There are {MOST_MUTES:,} mutes already. End some.")
            dropped = set(ended[: max(len(kept) + 1 - MOST_MUTES, 0)])
            return [*(each for each in kept if each not in dropped), window]

        self._change(self._documents[0], added)
        return window

    def unmute(self, is_meant: Callable[[Window], bool], by: str) -> list[Window]:
        """Ends the present and coming mutes that are meant, and returns them."""
        now, ended = self._pipeline.clock(), dict[Window, None]()

        def without(windows: list[Window]) -> list[Window]:
            ending = [w for w in windows if is_meant(w) and w.end and w.end > now]
            ended.update(dict.fromkeys(ending))
            return [
                replace(w, start=min(w.start or now, now), end=now, ended_by=by)
                if w in ending
                else w
                for w in windows
            ]

        for documents in self._documents:
            self._change(documents, without)
        return list(ended)

    def _change(self, store: Documents, change: Callable[[list[Window]], list[Window]]) -> None:
        def attempt(keys: list[str]) -> Failures:
            documents = store.read(keys)
            before = parsed(_Stored, documents[_KEY].content) or _Stored()
            after = _Stored(tuple(change(list(before.windows))))
            contents = {_KEY: content_of(after)} if after != before else {}
            return store.save(self._pipeline.writer, documents, contents)

        for failure in retried_briefly(attempt([_KEY]), attempt).values():
            raise DocumentNotSaved(_KEY, failure)
