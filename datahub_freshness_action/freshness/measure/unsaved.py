"""Lessons that this process has learned and has not yet found in the catalog, as in a dry run."""

from datahub_freshness_action.freshness.decide.learning.lesson import Lesson


class UnsavedLessons:
    def __init__(self) -> None:
        self._lessons: dict[str, tuple[Lesson, Lesson | None]] = {}
        """Each with what the catalog held then."""

    def note(self, urn: str, lesson: Lesson, stored: Lesson | None) -> None:
        self._lessons[urn] = lesson, stored

    def latest(self, urn: str, stored: Lesson | None) -> Lesson | None:
        """The stored one, as soon as anyone has saved another."""
        lesson, replaced = self._lessons.get(urn, (stored, stored))
        if replaced != stored:
            self._lessons.pop(urn, None)
            return stored
        return lesson
