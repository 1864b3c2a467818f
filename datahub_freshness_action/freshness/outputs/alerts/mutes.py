"""The mutes that people set while the monitor runs, in one document for each pipeline."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from datahub_freshness_action.catalog.documents import (
    DocumentNotSaved,
    Documents,
    content_of,
    parsed,
)
from datahub_freshness_action.catalog.write.retry import Failures, retried_briefly
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.freshness.decide.mutes import LONGEST_MUTE, Window, muted_until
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
        self._documents = Documents(pipeline.catalog, pipeline.name, _KEY)

    def windows(self) -> list[Window]:
        """Past, present and coming, with those of the pipeline file."""
        content = self._documents.read([_KEY])[_KEY].content
        in_file = (each.window for each in self._pipeline.config.mute)
        return [*in_file, *(parsed(_Stored, content) or _Stored()).windows]

    def muting(self, urn: str, now: datetime) -> list[Window]:
        return [each for each in self.windows() if muted_until([each], urn, now)]

    def mute(self, match: str, start: datetime, end: datetime, reason: str, by: str) -> Window:
        """A start in the past counts as now, so a mute cannot rewrite the history."""
        now = self._pipeline.clock()
        if max(len(match), len(reason)) > LONGEST_TEXT:
            raise ExplainedError(
                f"A mute's name and its reason may have {LONGEST_TEXT} characters."
            )
        if end <= max(start, now):
            raise ExplainedError("That mute would have ended already. Give a later time.")
        if end - now > LONGEST_MUTE:
            raise ExplainedError(
                f"A mute must end within {LONGEST_MUTE.days} days. To stop monitoring a "
                "dataset, `exclude` it."
            )
        window = Window(match, max(start, now), end, reason, by)

        def added(windows: list[Window]) -> list[Window]:
            kept = [w for w in windows if w != window and w.end and w.end > now - RETENTION]
            ended = [each for each in kept if each.end and each.end <= now]
            if len(kept) - len(ended) >= MOST_MUTES:
                raise ExplainedError(f"There are {MOST_MUTES:,} mutes already. End some.")
            dropped = set(ended[: max(len(kept) + 1 - MOST_MUTES, 0)])
            return [*(each for each in kept if each not in dropped), window]

        self._change(added)
        return window

    def unmute(self, match: str, by: str) -> list[Window]:
        """Ends the present and coming mutes that were set for just this, and returns them."""
        now, ended = self._pipeline.clock(), dict[Window, None]()

        def without(windows: list[Window]) -> list[Window]:
            ending = [w for w in windows if w.match == match and w.end and w.end > now]
            ended.update(dict.fromkeys(ending))
            return [
                replace(w, start=min(w.start or now, now), end=now, ended_by=by)
                if w in ending
                else w
                for w in windows
            ]

        self._change(without)
        return list(ended)

    def _change(self, change: Callable[[list[Window]], list[Window]]) -> None:
        def attempt(keys: list[str]) -> Failures:
            documents = self._documents.read(keys)
            before = parsed(_Stored, documents[_KEY].content) or _Stored()
            after = _Stored(tuple(change(list(before.windows))))
            contents = {_KEY: content_of(after)} if after != before else {}
            return self._documents.save(self._pipeline.writer, documents, contents)

        for failure in retried_briefly(attempt([_KEY]), attempt).values():
            raise DocumentNotSaved(_KEY, failure)
