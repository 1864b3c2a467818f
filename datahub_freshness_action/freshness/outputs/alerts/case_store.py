"""Pending alerts and cases, as stored in the catalog. Later releases must still read this form."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, get_args

from pydantic import TypeAdapter

from datahub_freshness_action.catalog.documents import Document, Documents
from datahub_freshness_action.catalog.write.retry import Failures
from datahub_freshness_action.common.times import parse_instant
from datahub_freshness_action.freshness.decide.cases import Case, Ending, PendingAlert
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline

_FORMAT = 1
_CASE = TypeAdapter(Case)


@dataclass(slots=True)
class StoredCase:
    """For one dataset or database: its pending alert, and the case that is named after it."""

    alert: PendingAlert | None
    case: Case
    unfinished: tuple[Case, ...] = ()
    """Closed generations whose incident and message are still to be written."""

    def release(self, member: str, ending: Ending) -> None:
        self.case = self.case.left_by(member, ending)
        if not self.case.is_open:
            self.unfinished += (self.case,)

    @property
    def has_joined(self) -> bool:
        return self.alert is not None and self.alert.joined


class CaseStore:
    """The cases of this pipeline, or of the `owner` that it takes over from.

    Read entries, change them in place, and then save them.
    """

    def __init__(self, pipeline: FreshnessPipeline, owner: str | None = None) -> None:
        self._documents = Documents(pipeline.catalog, owner or pipeline.name, "case")
        self._writer = pipeline.writer
        self._read: dict[str, Document] = {}
        self._stored: dict[str, StoredCase] = {}
        self._entries: dict[str, StoredCase] = {}

    def __getitem__(self, key: str) -> StoredCase:
        return self._entries[key]

    def read(self, keys: Iterable[str]) -> None:
        documents = self._documents.read(key for key in keys if key not in self._read)
        self._read |= documents
        for key, document in documents.items():
            self._stored[key] = _entry_in(document)
            self._entries[key] = replace(self._stored[key])

    def stored(self, key: str) -> StoredCase:
        return self._stored[key]

    def unsettled_keys(self) -> list[str]:
        """Of all that are stored, those with a pending alert or an open or unfinished case."""
        entries = {each.key: _entry_in(each) for each in self._documents.all()}
        return [key for key, e in entries.items() if e.alert or e.case.is_open or e.unfinished]

    def save_cases(self) -> Failures:
        """Leaves pending alerts as stored, since they lead back to a case after a crash."""
        return self._save(
            {
                key: replace(entry, alert=self._stored[key].alert)
                for key, entry in self._entries.items()
            }
        )

    def save(self) -> Failures:
        return self._save(self._entries)

    def _save(self, entries: Mapping[str, StoredCase]) -> Failures:
        """An entry that could not be saved goes back to what is stored."""
        changed = {key: entry for key, entry in entries.items() if entry != self._stored[key]}
        contents = {key: _content(entry) for key, entry in changed.items()}
        failures = self._documents.save(self._writer, self._read, contents, "its case")
        for key, entry in changed.items():
            if key in failures:
                self._entries[key] = replace(self._stored[key])
            else:
                self._stored[key] = replace(entry)
        return failures


def _entry_in(document: Document) -> StoredCase:
    alert, case = document.content.get("claim"), document.content.get("case")
    try:
        return StoredCase(
            _alert_from(alert) if alert else None,
            _case(case) if case else Case(),
            tuple(map(_case, document.content.get("unfinished", ()))),
        )
    except (AttributeError, LookupError, TypeError, ValueError):
        # Someone has overwritten it, so its case starts afresh.
        return StoredCase(None, Case())


def _case(case: dict[str, Any]) -> Case:
    """An ending that a later release has added is ignored."""
    ending = case["ending"] if case["ending"] in get_args(Ending) else None
    unrouted = case.get("unrouted", () if case.get("is_announced") else case["members"])
    return _CASE.validate_python(case | {"ending": ending, "unrouted": unrouted})


def _content(entry: StoredCase) -> dict[str, Any]:
    alert = entry.alert
    return {
        "format": _FORMAT,
        "claim": alert and _stored_alert(alert),
        "case": asdict(entry.case),
        "unfinished": [asdict(each) for each in entry.unfinished],
    }


def _alert_from(fields: dict[str, Any]) -> PendingAlert:
    apart_since = parse_instant(fields["apart_since"]) if "apart_since" in fields else None
    return PendingAlert(
        fields["case"], parse_instant(fields["since"]), fields["joined"], apart_since
    )


def _stored_alert(alert: PendingAlert) -> dict[str, Any]:
    apart = {"apart_since": alert.apart_since.isoformat()} if alert.apart_since else {}
    return {"case": alert.case, "since": alert.since.isoformat(), "joined": alert.joined} | apart
