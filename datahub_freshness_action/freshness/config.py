"""The `action.config` block of the pipeline file, with its `rules` and `mute` entries."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from datahub_freshness_action.common.globs import Globs, is_glob
from datahub_freshness_action.common.settings import (
    Duration,
    PositiveDuration,
    Settings,
    Texts,
    ZoneName,
    as_keyword,
)
from datahub_freshness_action.common.text import quoted
from datahub_freshness_action.common.times import parse_instant
from datahub_freshness_action.common.urns import DatasetName
from datahub_freshness_action.databases.config import DatabaseConfig, check_distinct
from datahub_freshness_action.databases.readings import ClockName
from datahub_freshness_action.freshness.decide.cadence import Cadence, Interval, parse_cadence
from datahub_freshness_action.freshness.decide.cron import days_of, parse_cron
from datahub_freshness_action.freshness.decide.declarations import Aliases
from datahub_freshness_action.freshness.decide.mutes import LONGEST_MUTE, Window
from datahub_freshness_action.runtime.config import ActionConfig
from datahub_freshness_action.storage.url import StorageUrl

_MOST_NEWEST = 100_000
_FOR_CRONS = ("schedule_timezone", "lookback", "holidays")
_FOR_COLUMNS = ("column", "filter", "nth_newest", "partition_by")


def _as_calendars(value: Any) -> Any:
    entries = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(entry, bool) for entry in entries):
        raise ValueError(
            'YAML reads a bare NO as false. For Norway write "NO" in quotes; for none, null.'
        )
    texts = [each.isoformat() if isinstance(each, date) else str(each).strip() for each in entries]
    for text in texts:
        days_of(text)
    return [text.upper() for text in texts]


def _reads_a_date(pattern: str) -> str:
    sample = datetime(2019, 12, 31, 10, tzinfo=UTC)
    try:
        is_whole = datetime.strptime(sample.strftime(pattern), pattern).date() == sample.date()  # noqa: DTZ007
    except Exception:  # `strptime` lets `re.error` through for a repeated directive.
        is_whole = False
    if not is_whole:
        raise ValueError(
            f"{quoted(pattern)} is not a strptime format with a year, a month and a day, "
            'such as "%d.%m.%Y %H:%M"'
        )
    return pattern


Calendars = Annotated[
    tuple[str, ...], BeforeValidator(_as_calendars, json_schema_input_type=str | list[str])
]
Sql = Annotated[str, AfterValidator(lambda sql: sql.rstrip("; \n")), Field(min_length=1)]


class Rule(Settings):
    """Defaults for the datasets that match. For each key the last matching rule wins, and
    `null` takes back what an earlier rule set."""

    match: str = Field(min_length=1)
    """A glob on the name in the dataset's URN, such as `shop.public.*`."""
    platform: Annotated[str | None, BeforeValidator(as_keyword)] = None
    """Match only datasets of this platform."""

    cadence: str | None = None
    """An interval or a cron, used when the catalog declares none."""
    grace: Duration | None = None
    """Added to every deadline. By default none, but for a cadence given as a word, such as
    `daily`: a quarter of its length, and at most 12 hours."""
    warn_after: PositiveDuration | None = None
    """The age from which fresh data is marked late."""
    schedule_timezone: ZoneName | None = None
    """The zone of a cron. By default the data's."""
    lookback: PositiveDuration | None = None
    """How old data may be at a cron's deadline. By default, newer than the previous one."""
    holidays: Calendars | None = None
    """Days without a cron's deadline: a country, region, market or date, or a list of them."""

    clock: Annotated[ClockName | None, BeforeValidator(as_keyword)] = None
    """Where the time of the newest data comes from. By default, a column."""
    column: Texts | None = None
    """The column to read or, of a list, the first that exists."""
    timezone: ZoneName | None = None
    """The zone of stored times that have no zone. By default, the database entry's `timezone`."""
    format: Annotated[str, AfterValidator(_reads_a_date)] | None = None
    """How times that are stored as text or numbers are written, for `strptime`."""
    filter: Sql | None = None
    """An SQL condition. Only the rows that meet it are read."""
    query: Sql | None = None
    """SQL that returns one time, read in place of a column."""
    nth_newest: Annotated[int, Field(ge=1, le=_MOST_NEWEST)] | None = None
    """Use the time of the nth newest row, so that a few stray rows do not count as a load."""
    partition_by: Texts | None = None
    """Columns that split the rows into groups, each of which must be fresh."""

    def check_fits(self, cadence: Cadence) -> None:
        if isinstance(cadence, Interval) and (idle := self._given(_FOR_CRONS)):
            raise ValueError(f"`{idle}` applies only to a cron. Remove it, or write a cron.")

    @model_validator(mode="after")
    def _names_one_source_of_time(self) -> Self:
        if self.clock not in (None, "column") and (idle := self._given((*_FOR_COLUMNS, "query"))):
            raise ValueError(f"`{idle}` does nothing with `clock: {self.clock}`. Remove one.")
        if self.query and (idle := self._given(_FOR_COLUMNS)):
            raise ValueError(f"`{idle}` does nothing beside `query`. Put it in the query's SQL.")
        return self

    def _given(self, keys: tuple[str, ...]) -> str | None:
        return next((key for key in keys if getattr(self, key)), None)


@dataclass(frozen=True, slots=True, eq=False)
class Defaults:
    """Every matching rule, merged. Datasets that match the same rules share one."""

    rule: Rule
    cadence_glob: str
    """The `match` of the rule that gave the cadence."""


class Rules:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._globs = [(i, Globs([r.match])) for i, r in enumerate(rules) if is_glob(r.match)]
        # A file can have a rule for each of thousands of tables, so those are looked up.
        self._by_name = defaultdict(list)
        for position, rule in enumerate(rules):
            self._by_name[rule.match].append(position)
        self._merged: dict[tuple[int, ...], Defaults] = {}

    def defaults_for(self, dataset: DatasetName) -> Defaults:
        by_glob = (position for position, globs in self._globs if globs.match(dataset.name))
        matching = tuple(
            position
            for position in sorted({*by_glob, *self._by_name.get(dataset.name, ())})
            if self._rules[position].platform in (None, dataset.platform.lower())
        )
        if matching not in self._merged:
            self._merged[matching] = _merge([self._rules[position] for position in matching])
        return self._merged[matching]


def _merge(rules: Sequence[Rule]) -> Defaults:
    keys = {key: getattr(rule, key) for rule in rules for key in rule.model_fields_set}
    glob = next((rule.match for rule in reversed(rules) if rule.cadence), "")
    return Defaults(Rule(match="*").model_copy(update=keys), glob)


def _as_instant(value: Any) -> datetime:
    """YAML may have made a date or a time of it already."""
    return parse_instant(value.isoformat() if isinstance(value, date) else str(value))


Instant = Annotated[datetime, BeforeValidator(_as_instant), WithJsonSchema({"type": "string"})]


def _is_a_cron(text: str) -> str:
    parse_cron(text)
    return text


class Mute(Settings):
    match: str = Field(min_length=1)
    """A glob on the name in the dataset's URN, or a URN."""
    start: Instant | None = Field(default=None, alias="from")
    """An instant with a zone, before which the mute does not apply."""
    until: Instant | None = None
    """An instant with a zone. If the dataset is still stale then, the message is sent."""
    cron: Annotated[str, Field(min_length=1), AfterValidator(_is_a_cron)] | None = None
    """When a recurring window opens. A zone may follow the cron, and by default it is UTC."""
    length: PositiveDuration | None = Field(default=None, alias="for")
    """How long each window lasts."""
    reason: str = ""
    """Shown in the console."""

    @model_validator(mode="after")
    def _has_an_end(self) -> Self:
        if self.cron and not self.length:
            raise ValueError("a `cron` needs `for`, such as `for: 2h`.")
        if not self.cron and self.length and (self.until or not self.start):
            raise ValueError(
                "without a `cron`, `for` needs `from`, and takes the place of `until`."
            )
        if not (self.length or self.until):
            raise ValueError("it never ends. Add `until`, or `for` with a `cron` or `from`.")
        if self.length and (self.length > LONGEST_MUTE or (self.start and self.start.year > 9_000)):
            raise ValueError(f"`for` can be {LONGEST_MUTE.days} days at most, from a real date.")
        if self.start and self.until and self.until <= self.start:
            raise ValueError("`until` must be later than `from`.")
        return self

    @property
    def window(self) -> Window:
        if self.start and self.length and not self.cron:
            return Window(self.match, self.start, self.start + self.length, self.reason)
        return Window(
            self.match, self.start, self.until, self.reason, cron=self.cron, length=self.length
        )


def parse_objective(value: object) -> float:
    """From a percentage to a share."""
    text = str(value).strip()
    try:
        percent = float(text.removesuffix("%"))
    except ValueError:
        percent = 0
    # A bare 0.99 could mean 99%.
    if not (0 if text.endswith("%") else 1) < percent <= 100:
        raise ValueError(f"{quoted(text)} is not a percentage, such as 99.5%")
    return round(percent / 100, 10)


Objective = Annotated[float, BeforeValidator(parse_objective, json_schema_input_type=str | float)]


def _is_a_cadence(text: str) -> str:
    parse_cadence(text)
    return text


class FreshnessConfig(ActionConfig):
    databases: tuple[DatabaseConfig, ...] = ()
    """Where the datasets' tables are."""
    include: Texts = ("*",)
    """Globs on the name in a dataset's URN. Only datasets that match one are monitored."""
    exclude: Texts = ()
    """Globs for datasets to leave out."""
    learn: bool = False
    """Learn a cadence and a clock for each dataset that declares none. This reads those tables."""
    dbt_manifest: Path | None = None
    """dbt's `manifest.json`, for each `loaded_at_field`. It is read again when it changes."""
    history_url: StorageUrl | None = None
    """The URL of the history database. By default, the SQLite file `<name>.history.db`."""
    cadence_properties: Texts = ()
    """The names of other structured or custom properties that hold a cadence."""
    cadence_aliases: dict[str, Annotated[str, AfterValidator(_is_a_cadence)]] = Field(default={})
    """Your own words for cadences. A tag or glossary term of that name declares it too."""
    columns_from_catalog: bool = True
    """With `false`, the property `freshness.column` is ignored, and only rules name columns."""
    rules: tuple[Rule, ...] = ()
    """Settings for datasets, chosen by their names."""
    assertions: bool = False
    """Report each verdict as a DataHub assertion too, for the Quality tab and the health icon."""
    alert_after: Duration | None = None
    """The wait before an incident or a message. By default a tenth of the cadence, at most 1h."""
    objective: Objective | None = None
    """The share of time for which data should be fresh, such as `99.5%`, for `slo`."""
    previous_names: Texts = ()
    """Names that this pipeline had before. It takes over their records and open cases at once."""
    mute: tuple[Mute, ...] = ()
    """Datasets about which no message is sent for a time."""

    @cached_property
    def may_read_runs(self) -> bool:
        return self.learn or any(rule.clock == "run" for rule in self.rules)

    @field_validator("databases")
    @classmethod
    def _are_distinct(cls, databases: tuple[DatabaseConfig, ...]) -> tuple[DatabaseConfig, ...]:
        check_distinct(databases)
        return databases

    @model_validator(mode="after")
    def _rules_hold_cadences(self) -> Self:
        aliases = Aliases(self.cadence_aliases)
        for position, rule in enumerate(self.rules):
            try:
                if rule.cadence is not None:
                    rule.check_fits(parse_cadence(aliases.resolve(rule.cadence)))
            except ValueError as error:
                raise ValueError(f"rules[{position}].cadence: {error}") from None
        return self
