"""Answers questions from DataHub's profile, for a table whose rows are never read."""

from collections.abc import Mapping
from datetime import date, datetime, timedelta
from typing import Any

from datahub_freshness_action.claims.decide.refuting.names import column_name
from datahub_freshness_action.databases.counts import questions as asked
from datahub_freshness_action.databases.counts.questions import Counts, Question, as_number, folded

MAY_CONTRADICT = timedelta(days=2)
MAY_SUPPORT = timedelta(days=30)
# Most profilers estimate the number of distinct values.
_ESTIMATE_ERROR = 0.1

Fields = Mapping[str, Any]


class TableProfile:
    def __init__(self, aspect: Fields, now: datetime) -> None:
        self._rows: int | None = aspect.get("rowCount")
        self._fields = {
            column_name(each["fieldPath"]).lower(): each for each in aspect.get("fieldProfiles", ())
        }
        self._is_whole = aspect.get("partitionSpec", {}).get("type", "FULL_TABLE") == "FULL_TABLE"
        self._seconds_old: float = now.timestamp() - aspect.get("timestampMillis", 0) / 1000

    def is_within(self, age: timedelta) -> bool:
        return abs(self._seconds_old) <= age.total_seconds()

    def answer(self, question: Question) -> Counts | None:
        """None if it does not say. A profile of a sample or a partition says nothing."""
        if self._rows is None or not (self._is_whole and self.is_within(MAY_SUPPORT)):
            return None
        if isinstance(question, asked.AllRows):
            return Counts(self._rows, scope="profile")
        name, *others = asked.columns_in(question)
        field = self._fields.get(name.lower())
        if others or field is None:
            return None
        nulls = field.get("nullCount")
        filled = max(self._rows - (nulls or 0), 0)
        match question:
            case asked.Filled() if nulls is not None:
                return Counts(self._rows, filled if question.is_negated else nulls, 0, "profile")
            case asked.Distinct(cuts=()) if nulls is not None and "uniqueCount" in field:
                repeats = max(filled - field["uniqueCount"], 0)
                is_clear = repeats > filled * _ESTIMATE_ERROR
                return Counts(filled, repeats * is_clear, repeats * (not is_clear), "profile")
            case asked.Among():
                return _among(question, field, filled)
            case asked.Between():
                return _between(question, field, filled)
            case asked.OnDays():
                return _on_days(question, field, filled)
        return None


def _among(question: asked.Among, field: Fields, filled: int) -> Counts | None:
    listed = set(map(_comparable, question.values))
    seen = [each for each in field.get("distinctValueFrequencies", ()) if each["value"].strip()]
    failed = sum(each["frequency"] for each in seen if _comparable(each["value"]) not in listed)
    total = sum(each["frequency"] for each in seen)
    if not seen or (total < filled and not failed):
        return None
    return Counts(total, failed, 0, "profile")


def _comparable(value: str) -> object:
    number = as_number(value.strip())
    return {"true": 1, "false": 0}.get(folded(value), folded(value)) if number is None else number


def _between(question: asked.Between, field: Fields, filled: int) -> Counts | None:
    least, most = as_number(field.get("min", "")), as_number(field.get("max", ""))
    if least is None or most is None:
        return None
    low, high = question.low, question.high
    is_under = low is not None and (least <= low if question.excludes_low else least < low)
    is_over = high is not None and (most >= high if question.excludes_high else most > high)
    return Counts(filled, int(is_under or is_over), 0, "profile")


def _on_days(question: asked.OnDays, field: Fields, filled: int) -> Counts | None:
    try:
        least, most = (date.fromisoformat(field.get(end, "")[:10]) for end in ("min", "max"))
    except ValueError:
        return None
    first, last = question.first or date.min, question.last or date.max
    failed = filled if most < first or least > last else int(least < first or most > last)
    return Counts(filled, failed, 0, "profile")
