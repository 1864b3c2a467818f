"""Puts texts on trial: reads them, gathers the evidence, and has each proposition decided."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, cast

from datahub_freshness_action.catalog.client import Catalog
from datahub_freshness_action.claims.config import ClaimsConfig
from datahub_freshness_action.claims.decide.limits import (
    OverLimit,
    require_short,
)
from datahub_freshness_action.claims.decide.model_fit import account_for, is_guess
from datahub_freshness_action.claims.decide.propositions import (
    ContainsOnly,
    Proposition,
    References,
    Refreshed,
    Subject,
    TableExists,
    Unread,
)
from datahub_freshness_action.claims.decide.reading.rules import read
from datahub_freshness_action.claims.decide.refuting import rulings
from datahub_freshness_action.claims.decide.refuting.evidence import (
    CatalogEvidence,
    Judgment,
    RowTest,
    contradicted,
)
from datahub_freshness_action.claims.decide.refuting.names import column_name
from datahub_freshness_action.claims.decide.verdict import Tested, Trial
from datahub_freshness_action.claims.trial.datasets import (
    DatasetReader,
    TriedDataset,
    with_columns,
    with_current_types,
)
from datahub_freshness_action.claims.trial.gathering import Gatherer
from datahub_freshness_action.claims.trial.model_reader import ModelReader
from datahub_freshness_action.common.clock import Clock
from datahub_freshness_action.common.globs import Globs
from datahub_freshness_action.common.text import quoted
from datahub_freshness_action.common.urns import entity_type, parse_dataset_urn
from datahub_freshness_action.databases.counts.questions import Answers, Counts, Question
from datahub_freshness_action.databases.readings import Unreadable
from datahub_freshness_action.freshness import api as freshness

Ration = Callable[[Mapping[str, int]], bool]
"""Given how many propositions would be tested on each column's rows, whether they may be."""


class Statement(NamedTuple):
    urn: str
    """Of a dataset."""
    column: str | None
    """The `fieldPath` that the text describes, or None for the whole dataset."""
    text: str
    ration: Ration | None = None
    refund: Callable[[Mapping[str, int]], None] | None = None
    """Gives back the part of the ration that got no answer."""


@dataclass
class _Hearing:
    """A statement that has been read."""

    statement: Statement
    dataset: TriedDataset
    propositions: list[Proposition]
    results: list[Tested] = field(default_factory=list)
    plans: list[Judgment | RowTest] = field(default_factory=list)
    """One for each proposition."""
    rests_on: tuple[str, ...] = ()
    lacks_model: bool = False
    guesses: Collection[Proposition] = ()
    """A model's readings that can hold the text, and cannot support it."""

    @property
    def row_tests(self) -> list[RowTest]:
        return [each for each in self.plans if isinstance(each, RowTest)]

    @property
    def first_place(self) -> int:
        """Of the first proposition in `results`, which may start with one about the table."""
        return len(self.results) - len(self.propositions)


class Judge:
    """Threads may share one. Making one opens nothing but the freshness pipeline's file."""

    def __init__(
        self, catalog: Catalog, config: ClaimsConfig, freshness_file: Path | None, clock: Clock
    ) -> None:
        self._catalog, self._config, self._clock = catalog, config, clock
        self._sensitive = Globs(each.lower() for each in config.sensitive)
        self._model = ModelReader(config.model, clock) if config.model else None
        self._counter = (
            freshness.open_row_counter(freshness_file, clock) if freshness_file else None
        )

    def try_all(self, statements: Sequence[Statement], *, may_save: bool = False) -> list[Trial]:
        """A trial for each. A dataset or a column that does not exist is contradicted.

        Raises `OverLimit` before any row is read, and `Unavailable` while DataHub is down. With
        `may_save`, what was spent of a `daily_budget` is counted in the catalog.
        """
        for each in statements:
            require_short(each.text)
        gatherer = self._gatherer(may_save=may_save)
        opened = []
        for hearing in self._open_all(statements, gatherer):
            if isinstance(hearing, OverLimit):
                raise hearing
            opened.append(hearing)
        self._hear(opened, gatherer)
        return list(map(_trial_of, opened))

    def try_each(
        self, statements: Sequence[Statement], *, may_save: bool = False
    ) -> list[Trial | OverLimit]:
        """As `try_all`, but a text that is over a limit does not stop the others."""
        gatherer = self._gatherer(may_save=may_save)
        opened = self._open_all(statements, gatherer)
        self._hear(opened, gatherer)
        return [each if isinstance(each, OverLimit) else _trial_of(each) for each in opened]

    def forget(self, urn: str) -> None:
        """The dataset's schema or rows have changed."""
        if self._counter:
            self._counter.forget(urn)

    def is_freshness_setting(self, urn: str) -> bool:
        """Whether this tag, term or property declares a cadence or chooses a clock."""
        names = DatasetReader(self._catalog, self._sensitive).names_of(urn)
        return any(freshness.is_setting(entity_type(urn), name, self._counter) for name in names)

    def lacks_column(self, urn: str, field_path: str) -> bool:
        """Whether the catalog lists the dataset's columns, and this is none of them."""
        schema = DatasetReader(self._catalog, self._sensitive).read([urn])[urn].schema
        return bool(schema.columns) and not schema.column(column_name(field_path))

    def close(self) -> None:
        if self._counter:
            self._counter.close()

    def _gatherer(self, *, may_save: bool) -> Gatherer:
        now = self._clock()
        return Gatherer(self._catalog, self._sensitive, self._counter, now, may_save=may_save)

    def _hear(self, opened: Sequence[_Hearing | Trial | OverLimit], gatherer: Gatherer) -> None:
        hearings = [each for each in opened if isinstance(each, _Hearing)]
        _decide(hearings, gatherer)
        if agents := self._config.agents:
            without_agents = gatherer.on(self._catalog.ignoring(Globs(agents).match))
            _mark_hearsay(hearings, gatherer, without_agents)

    def _open_all(
        self, statements: Sequence[Statement], gatherer: Gatherer
    ) -> list[_Hearing | Trial | OverLimit]:
        datasets = gatherer.reader.read(s.urn for s in statements if parse_dataset_urn(s.urn))
        opened: list[_Hearing | Trial | OverLimit] = []
        for statement in statements:
            try:
                opened.append(self._open(statement, datasets.get(statement.urn), gatherer))
            except OverLimit as refusal:
                opened.append(refusal)
        return opened

    def _open(
        self, statement: Statement, dataset: TriedDataset | None, gatherer: Gatherer
    ) -> _Hearing | Trial:
        require_short(statement.text)
        if dataset and dataset.entity.presence == "unknown":
            hidden = "DataHub would not show the dataset"
            return Trial((Tested("table_exists", statement.urn, "unsettled", hidden, 0, True),))
        if dataset is None or dataset.entity.presence == "absent":
            absent = "the catalog has no such dataset"
            return Trial((Tested("table_exists", statement.urn, "contradicted", absent),))
        opened = self._open_on(statement, dataset, gatherer)
        if dataset.entity.is_live:
            table = dataset.schema.urn
            return opened if table == statement.urn else replace(opened, rests_on=(table,))
        # The text may be true of what the table was. It is tried if the dataset comes back.
        deleted = Tested("table_exists", statement.urn, "unsettled", "it is soft-deleted", 0, True)
        return Trial((deleted,) if opened.propositions else ())

    def _open_on(
        self, statement: Statement, dataset: TriedDataset, gatherer: Gatherer
    ) -> _Hearing | Trial:
        results = []
        if not dataset.schema.columns:
            types = gatherer.column_types(dataset.schema.urn)
            if not isinstance(types, Unreadable):
                dataset = replace(dataset, schema=with_columns(dataset.schema, types))
            elif (ruling := rulings.unread(types)).is_outage:
                # Without the columns, a sentence that could be checked may go unread.
                results.append(Tested("table_exists", statement.urn, *ruling))
        schema, column = dataset.schema, statement.column and column_name(statement.column)
        names = tuple(each.name for each in schema.columns)
        if column and (known := schema.column(column)):
            column = known.name
        elif column and names:
            types = gatherer.column_types(schema.urn)
            if not isinstance(types, Unreadable) and with_columns(schema, types).column(column):
                # Its rows are not read, since it cannot have been marked sensitive yet.
                return Trial((Tested("column_exists", column, *rulings.UNLISTED_COLUMN),))
            ruling = contradicted(f"none of its {len(names):,} columns is {quoted(column)}")
            ruling = rulings.unless_outdated(
                ruling, types if isinstance(types, Unreadable) else None
            )
            return Trial((Tested("column_exists", column, *ruling),))
        subject = Subject(schema.name, names or ((column,) if column else ()), column or None)
        propositions = [
            each
            for each in read(statement.text, subject, self._config.words)
            if not isinstance(each, ContainsOnly) or each.columns
        ]
        return self._with_model(_Hearing(statement, dataset, propositions, results), subject)

    def _with_model(self, hearing: _Hearing, subject: Subject) -> _Hearing:
        if self._model is None:
            return hearing
        understood = [each for each in hearing.propositions if not isinstance(each, Unread)]
        if (further := self._model.read_on(hearing.statement.text, subject, understood)) is None:
            return replace(hearing, lacks_model=True)
        guesses = list(filter(is_guess, further))
        sound = [each for each in further if each not in guesses]
        kept = [
            each
            for each in hearing.propositions
            if not account_for([p for p in sound if p.quote == each.quote], each.quote, subject)
        ]
        return replace(hearing, propositions=kept + further, guesses=guesses)


def _decide(hearings: Sequence[_Hearing], gatherer: Gatherer) -> None:
    """Fills in the results. All the questions about one table are asked together."""
    by_dataset = defaultdict(list)
    for hearing in hearings:
        by_dataset[hearing.statement.urn].append(hearing)
    asked: dict[str, dict[Question, None]] = defaultdict(dict)
    unread = set()
    said = {urn: [p for h in group for p in h.propositions] for urn, group in by_dataset.items()}
    gatherer.prepare((group[0].dataset.schema, said[urn]) for urn, group in by_dataset.items())
    for urn, group in by_dataset.items():
        dataset = group[0].dataset
        evidence = gatherer.evidence(dataset, said[urn])
        for hearing in group:
            hearing.plans = [rulings.plan_for(each, evidence) for each in hearing.propositions]
            hearing.rests_on += _named_datasets(hearing, evidence)
            _keep_to_ration(hearing)
            for test in hearing.row_tests:
                if gatherer.refusal(dataset.schema.urn):
                    unread.add(dataset.schema.urn)
                else:
                    asked[dataset.schema.urn] |= dict.fromkeys(test.asked)
    answers, profiles = gatherer.count(asked), gatherer.profiles(sorted(unread))
    for hearing in hearings:
        urn = hearing.dataset.schema.urn
        for proposition, plan in zip(hearing.propositions, hearing.plans, strict=True):
            if isinstance(plan, Judgment):
                ruling = plan
            elif refusal := gatherer.refusal(urn):
                ruling = rulings.without_rows(plan, profiles[urn], refusal)
            else:
                ruling = rulings.from_rows(plan, answers[urn])
            hearing.results.append(rulings.tested(proposition, ruling))
        _refund_unanswered(hearing, answers)


def _mark_hearsay(hearings: Sequence[_Hearing], gatherer: Gatherer, without: Gatherer) -> None:
    """Tries again, `without` what agents wrote, each proposition that the catalog supported."""
    doubted = [(each, places) for each in hearings if (places := _from_catalog(each, gatherer))]
    datasets = without.reader.read(each.statement.urn for each, _ in doubted)
    for hearing, places in doubted:
        dataset = datasets[hearing.statement.urn]
        if types := gatherer.known_types(hearing.dataset.schema.urn):
            listed = with_current_types(dataset.schema, types)
            columns = (*with_columns(listed, types).columns, *listed.columns)
            dataset = replace(dataset, schema=replace(listed, columns=columns))
        evidence, urn = without.evidence(dataset, list(places.values())), dataset.schema.urn
        for place, proposition in places.items():
            plan = rulings.plan_for(proposition, evidence)
            if isinstance(plan, RowTest):
                why = cast(Unreadable, without.refusal(urn))
                plan = rulings.without_rows(plan, without.profiles([urn])[urn], why)
            if plan.result != "supported":
                tested = hearing.results[place]
                said = f"{tested.evidence}, but only by metadata that an agent wrote"
                hearing.results[place] = replace(tested, evidence=said, is_hearsay=True)


def _from_catalog(hearing: _Hearing, gatherer: Gatherer) -> dict[int, Proposition]:
    """Those that are supported without a database's answer, by their places in the results."""
    has_rows = not gatherer.refusal(hearing.dataset.schema.urn)
    pairs = zip(hearing.propositions, hearing.plans, strict=True)
    return {
        place: proposition
        for place, (proposition, plan) in enumerate(pairs, hearing.first_place)
        if hearing.results[place].result == "supported"
        and not (has_rows and isinstance(plan, RowTest))
        and not isinstance(proposition, Refreshed)
    }


def _named_datasets(hearing: _Hearing, evidence: CatalogEvidence) -> tuple[str, ...]:
    named = (p.table for p in hearing.propositions if isinstance(p, References | TableExists))
    urns = {each.urn for name in named for each in evidence.tables[name].fitting[:1]}
    return tuple(sorted(urns - {hearing.statement.urn, *hearing.rests_on}))


def _keep_to_ration(hearing: _Hearing) -> None:
    """An answer from a profile or from the cache tells as much about the rows, so it counts too."""
    ration, tests = hearing.statement.ration, hearing.row_tests
    if not (ration and tests) or ration(rulings.ration_for(tests)):
        return
    # A doubtful reading, such as a model's, must not shield a sure one from its counterexamples.
    pairs = list(zip(hearing.propositions, hearing.plans, strict=True))
    sure = [plan for each, plan in pairs if each.is_sure and isinstance(plan, RowTest)]
    has_room = 0 < len(sure) < len(tests) and ration(rulings.ration_for(sure))
    hearing.plans = [
        plan if isinstance(plan, Judgment) or (has_room and each.is_sure) else rulings.OVER_RATION
        for each, plan in pairs
    ]


def _refund_unanswered(hearing: _Hearing, answers: Mapping[str, Answers]) -> None:
    """The ration is spent before the rows are read, so that trials at once cannot overdraw it."""
    refund, given = hearing.statement.refund, answers.get(hearing.dataset.schema.urn)
    if refund and given:
        tests = [t for t in hearing.row_tests if all(_is_free(given[each]) for each in t.asked)]
        if tests:
            refund(rulings.ration_for(tests))


def _is_free(answer: Counts | Unreadable) -> bool:
    """A query that failed or ran out of time has met the rows, and may tell something of them."""
    ruling = rulings.unread(answer) if isinstance(answer, Unreadable) else None
    return bool(ruling and ruling.is_outage and not ruling.was_scanned)


def _trial_of(opened: _Hearing | Trial) -> Trial:
    if isinstance(opened, Trial):
        return opened
    places = enumerate(opened.propositions, opened.first_place)
    guessed = {place for place, each in places if each in opened.guesses}
    results = (
        r for i, r in enumerate(opened.results) if i not in guessed or r.result != "supported"
    )
    return Trial(tuple(results), opened.rests_on, opened.lacks_model)
