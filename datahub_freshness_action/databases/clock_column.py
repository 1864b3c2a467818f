"""Which column says when a table's rows arrive, going by what its name means. Pure decisions."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from datahub_freshness_action.common.text import quoted
from datahub_freshness_action.databases.readings import Probe, Unreadable
from datahub_freshness_action.databases.schema import (
    HOW_TO_DECLARE,
    Column,
    Kind,
    declared_column,
    names_of,
)

# Names are compared in lower case and without separators, so that `loaded_at`, `loadedAt` and
# `LOADEDAT` are one name.

# By loader, best first. A loader that writes several times offers only the first that is there.
_LOADERS = {
    "Airbyte": ("airbyteextractedat", "airbyteemittedat", "airbyteloadedat"),
    "CloudQuery": ("cqsynctime",),
    "Daton": ("datonbatchruntime",),
    "dlt": ("dltloadid",),
    "Estuary": ("flowpublishedat",),
    "Fivetran": ("fivetransynced",),
    "Hevo": ("hevoloadedat", "hevoingestedat"),
    "PeerDB": ("peerdbsyncedat",),
    "Rivery": ("riverylastupdate",),
    "Singer and Stitch": ("sdcbatchedat", "sdcreceivedat", "sdcextractedat"),
    "Sling": ("slingloadedat",),
}
_LOADER_OF = {name: loader for loader, names in _LOADERS.items() for name in names}
# These may surround a verb. Any other word, as in `password_updated_at`, is about something else.
_FILLER = (
    "(?:at|on|date|time|stamp|ts|dts|dt|tm|epoch|unix|utc|gmt|millis|ms"
    "|last|row|record|sys|meta|audit|dwh|dw|dbt|etl|elt)*"
)
_LOAD, _CHANGE, _CREATION = (
    re.compile(f"{_FILLER}(?:{verbs}){_FILLER}")
    for verbs in (
        "(?:load|sync|import|batch|refresh)(?:ed)?|(?:ingest|extract)(?:ed|ion)?|etl|elt",
        "updated?|modified|modification|changed?|edit(?:ed)?|mtime",
        "created?|creation|insert(?:ed|ion)?|ctime",
    )
)
# A flag, an amount or a duration can have such a name too.
_NEEDS_A_TIME_TYPE = re.compile(
    "(?:last)?(?:load|sync|import|batch|refresh|ingest(?:ion)?|extract(?:ion)?|etl|elt)"
    "(?:time)?(?:ms|millis)?"
    "|(?:last)?(?:change|edit|modification)|update|create|creation|insert(?:ion)?"
    "|(?:load|sync|import|batch|refresh|ingest|extract|edit|insert|chang)ed"
)

# These are looked for among a name's words, which are joined by `_`.
_PERSONAL = (
    r"birth|brth|death|geburt|geboorte|naissance|nacimiento|nascimento|nascita|dob(?:date|dt)?$"
    r"|(?:^|_)(?:born|nasc|dob|dod|b_?day|bdate|died|deceased)(?:date|dt|on|at)?(?:_|$)"
)
_PLANNED = (
    r"expir|deadline|anniversary|maturity|renew(?:s|al)|retirement|termination|(?:^|_)best_?before"
    r"|(?:^|_)(?:next|planned|expected|estimated|promised|target|eta|ttl)(?:_|$)"
    r"|(?:^|_)(?:date)?(?:(?:over)?due|exp|hired?|until|till|thru|through|ends|scheduled)"
    r"(?:date|dt|on|at|by)?(?:_|$)"
    r"|(?:valid|validity|effective|active)_?(?:date_?)?"
    r"(?:to|until|till?|thru|through|end)(?:date|dt)?(?:_|$)"
    r"|(?:^|_)(?:(?:end|to)_?(?:date|dt)|date_?(?:end|to)|not_?after|(?:use|sell)_?by)$"
    r"|(?:period|contract|subscription|trial|term|lease|warranty|membership|licen[cs]e|policy"
    r"|coverage|plan)_?end(?:_|$)"
)
# Rows get these long after they arrive, if they ever do.
_REMOVED = r"(?:^|_)(?:deleted|archived)(?:at|on|date)?(?:_|$)"
# In such small units, a duration is as large as an epoch.
_DURATION = re.compile(r"(?:response|elapsed|total|wait|cpu)time(?:ns|us|nanos|micros)$")
_PERIOD = re.compile(r"(?:^|_)(?:(week|month)(?:_start)?(?:_date)?|day|date)$")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_TIME_WORDS = {"date", "datetime", "time", "timestamp", "ts", "dt", "epoch", "mtime", "ctime"}
_TIME_ENDINGS = {"at", "created", "updated", "modified", "loaded", "synced", "ingested"}
_SURE_ENDINGS = {"at", "datetime", "timestamp", "ts"}
_UNIT_WORDS = {"utc", "s", "ms", "us", "ns", "seconds", "millis", "micros", "nanos"}
_NOT_TIME_ENDINGS = {"zone", "by", "id", "format"}
_TIME_TYPES = (Kind.INSTANT, Kind.ZONELESS, Kind.DATE, Kind.ANY_TIME)


class Clock(NamedTuple):
    column: Column
    chosen_as: str = ""
    """The rule that chose it, in a finding's words. Empty if it was declared."""
    creation: Column | None = None
    """It dates the rows in which `column` is NULL or a placeholder."""


def choose_clock(columns: Sequence[Column], probe: Probe) -> Clock | Unreadable:
    if not probe.columns:
        return _inferred(tuple(columns))
    if isinstance(column := declared_column(columns, probe.columns), Unreadable):
        return column
    if probe.named_by_catalog and re.search(_PERSONAL, "_".join(_words(column.name))):
        return Unreadable(
            "no_column",
            f"The catalog names {quoted(column.name)}, which reads as a person's date and is not "
            "published. Name another, or name it with a rule's `column`.",
        )
    return Clock(column)


def candidates(columns: Sequence[Column]) -> list[Column]:
    """The columns that may hold times, except dates about a row's subject, such as a birth."""
    return [each for each in columns if _may_hold_times(each) and not _is_about_subject(each)]


def names_a_load(name: str) -> bool:
    return _plain(name) in _LOADER_OF or bool(_LOAD.fullmatch(_plain(name)))


def names_a_write(name: str) -> bool:
    return bool(_CHANGE.fullmatch(_plain(name)) or _CREATION.fullmatch(_plain(name)))


@lru_cache(maxsize=10_000)
def period_named(name: str) -> str | None:
    """`day`, `week` or `month`. None for `load_date`, which may be a job's own midnight."""
    found = _PERIOD.search("_".join(_words(name)))
    if not found or names_a_load(name) or names_a_write(name):
        return None
    return found[1] or "day"


@lru_cache(maxsize=10_000)
def reads_as_time(name: str) -> bool:
    """True of `updated_at`, `loadTs` and `trip_date`; false of `candidate` and `time_zone`."""
    plain, words = _plain(name), _words(name)
    has_a_meaning = names_a_load(name) or names_a_write(name)
    if has_a_meaning and not _NEEDS_A_TIME_TYPE.fullmatch(plain):
        return True
    if not words or words[-1] in _NOT_TIME_ENDINGS or _DURATION.search(plain):
        return False
    return words[-1] in _TIME_ENDINGS or not _TIME_WORDS.isdisjoint(words)


# Many tables have the very same columns.
@lru_cache(maxsize=1_000)
def _inferred(columns: tuple[Column, ...]) -> Clock | Unreadable:
    """The first rule that gives exactly one column."""
    possible = [column for column in columns if _may_hold_times(column)]
    times = _time_columns(possible)
    changed, created = _named(_CHANGE, possible), _named(_CREATION, possible)
    loaded = _best_of_each_loader(possible) + _named(_LOAD, possible)
    rules = {
        "the loader's own column": loaded,
        "the time of the last change": changed,
        "the time of creation": created,
        "its only time column": times if candidates(times) else [],
    }
    for chosen_as, fitting in rules.items():
        if len(fitting) == 1:
            is_often_unset = fitting is loaded or fitting is changed
            return Clock(fitting[0], chosen_as, created[0] if created and is_often_unset else None)
    if several := [each for each in possible if any(each in fit for fit in rules.values())]:
        return Unreadable(
            "ambiguous_column",
            f"Several columns hold times: {names_of(several)}. Choose one {HOW_TO_DECLARE}.",
        )
    cause = (
        f"It has only dates about its subject, and no time of arrival: {names_of(times)}."
        if times
        else "No column has the type or the name of a time."
    )
    return Unreadable("no_column", f"{cause} Name one {HOW_TO_DECLARE}.")


def _best_of_each_loader(columns: Sequence[Column]) -> list[Column]:
    by_name = {_plain(column.name): column for column in columns}
    present = ([by_name[name] for name in names if name in by_name] for names in _LOADERS.values())
    return [each[0] for each in present if each]


def _named(pattern: re.Pattern[str], columns: Sequence[Column]) -> list[Column]:
    return [
        column
        for column in columns
        if pattern.fullmatch(plain := _plain(column.name))
        and (column.kind in _TIME_TYPES or not _NEEDS_A_TIME_TYPE.fullmatch(plain))
    ]


def _time_columns(possible: Sequence[Column]) -> list[Column]:
    """If a column has a time type, a name such as `response_time` or `date_key` is not enough."""
    sure = [
        column
        for column in possible
        if column.kind in _TIME_TYPES or _SURE_ENDINGS.intersection(_words(column.name)[-1:])
    ]
    is_any_typed = any(column.kind in _TIME_TYPES for column in candidates(possible))
    return sure if is_any_typed else list(possible)


def _may_hold_times(column: Column) -> bool:
    is_typed = column.kind in _TIME_TYPES
    return is_typed or (column.kind is not Kind.OTHER and reads_as_time(column.name))


def _is_about_subject(column: Column) -> bool:
    return bool(re.search(f"{_PERSONAL}|{_PLANNED}|{_REMOVED}", "_".join(_words(column.name))))


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _words(name: str) -> list[str]:
    return [word for word in map(str.lower, _WORD.findall(name)) if word not in _UNIT_WORDS]
