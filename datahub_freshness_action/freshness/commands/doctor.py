"""The checks that `doctor` adds for a freshness pipeline: its file, privileges and databases."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import timedelta
from functools import partial

from datahub_freshness_action.catalog import checks
from datahub_freshness_action.catalog.assertions import assertion_prefix
from datahub_freshness_action.catalog.documents import Documents, DocumentsHidden
from datahub_freshness_action.catalog.errors import advice
from datahub_freshness_action.common.checks import CheckResult, ok, problem, warning
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.globs import Globs, is_glob
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.common.slices import slices
from datahub_freshness_action.common.text import counted, listed, printable, quoted
from datahub_freshness_action.common.times import format_duration
from datahub_freshness_action.common.urns import short_name
from datahub_freshness_action.databases.checks import matching_hint
from datahub_freshness_action.databases.config import EVERY_DATABASE, DatabaseConfig
from datahub_freshness_action.databases.errors import OVER_BUDGET
from datahub_freshness_action.databases.readings import (
    CATALOG_CLOCKS,
    QUERIES_FOR_A_HISTORY,
    Probe,
    Reading,
)
from datahub_freshness_action.freshness.decide.cadence import DAY
from datahub_freshness_action.freshness.decide.declarations import NO_CADENCE
from datahub_freshness_action.freshness.decide.limits import daily_readings
from datahub_freshness_action.freshness.measure.evaluation import Evaluation
from datahub_freshness_action.freshness.measure.lease import LEASE
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.plan.learned import WATCH_INTERVAL, plan_with_cadence
from datahub_freshness_action.freshness.plan.planner import PlannedDataset
from datahub_freshness_action.freshness.plan.plans import Plan
from datahub_freshness_action.freshness.vocabulary import COLUMN, TIMEZONE
from datahub_freshness_action.runtime.doctor import of_datahub
from datahub_freshness_action.runtime.doctor.examination import Checks, Examination
from datahub_freshness_action.runtime.doctor.feature_checks import FeatureChecks

_DATASETS_PER_STEP = 2_000
_CANDIDATES = 200
_ATTEMPTS = 3
_NO_CLOCK = ("no_column", "ambiguous_column")
_WHOLE_DATABASE = ("unreachable", "missing_driver", "denied")
_OVER_BUDGET = warning(
    "No query was sent, since its `daily_budget` is spent. Raise it, or check again tomorrow."
)
_WITHOUT_A_LEASE = (
    "Until then `status`, the trust score and the gate believe no FRESH record of this pipeline."
)

_Exam = Examination[FreshnessPipeline]


def _estimate(
    config: DatabaseConfig, pipeline: FreshnessPipeline, urns: Sequence[str]
) -> Iterator[CheckResult]:
    cadences, unlearned = dict[str, timedelta](), 0
    for planned, is_to_learn in _planned(pipeline, urns):
        unlearned += is_to_learn
        if isinstance(plan := planned.plan, Plan) and plan.probe.clock not in CATALOG_CLOCKS:
            cadences[planned.entity.urn] = plan.expectation.watch_every or plan.expectation.length
    if unlearned:
        daily, watched = (
            daily_readings([each] * unlearned, config.interval)[0] for each in (DAY, WATCH_INTERVAL)
        )
        yield ok(
            f"It has {counted(unlearned, 'table')} to learn, at up to {QUERIES_FOR_A_HISTORY} "
            "queries for a column, once and at each review. Then expect "
            f"{counted(daily, 'reading')} a day if all are loaded daily, and {watched:,} if all "
            "must be watched."
        )
    if not cadences:
        return
    on_time, stale = daily_readings(cadences.values(), config.interval)
    yield ok(
        f"Expect about {counted(on_time, 'reading')} a day of {counted(len(cadences), 'table')}, "
        f"and {stale:,} if all were stale. A reading is usually one query. Events add to that."
    )
    if config.daily_budget is not None and on_time > config.daily_budget:
        yield warning(
            f"That is more than its `daily_budget` of {config.daily_budget:,}, so some datasets "
            "will be unmeasured each day. Raise it, or raise `min_interval`."
        )
    if short := [short_name(urn) for urn, length in cadences.items() if length < config.interval]:
        yield warning(
            f"The cadence of {listed(short, limit=2)} is shorter than its `min_interval` of "
            f"{format_duration(config.interval)}, which can leave a table unmeasured between "
            "readings. Lengthen the one, or lower the other."
        )


def _planned(
    pipeline: FreshnessPipeline, urns: Sequence[str]
) -> Iterator[tuple[PlannedDataset, bool]]:
    """With whether it is still to be learned. A sample could miss one due every minute."""
    for piece in slices(urns, _DATASETS_PER_STEP):
        evaluation = Evaluation(pipeline, Progress(), may_recall=False)
        evaluation.look_up(piece)
        for urn, planned in evaluation.datasets.items():
            is_new = pipeline.config.learn and planned.may_learn and planned.plan == NO_CADENCE
            yield planned, is_new and urn not in evaluation.learning.views


def _database(config: DatabaseConfig, exam: _Exam) -> Iterator[CheckResult]:
    # An entry for a whole server has no database to connect to until a dataset names one.
    connection = None if config.database == EVERY_DATABASE else _connection(config, exam.pipeline())
    if connection:
        yield connection
    pipeline, datasets = exam.pipeline(), exam.datasets()
    served = [urn for urn in datasets if pipeline.databases.config_for(urn) is config]
    included = list(filter(pipeline.planner.includes, served))
    if not served:
        unserved = [name for urn, name in datasets.items() if not pipeline.databases.serves(urn)]
        yield problem(
            f"It serves no dataset: none in {config.env} is named {quoted(config.prefix + '.*')}. "
            + matching_hint(config, unserved)
        )
    elif not included:
        yield warning("Every dataset that it serves is left out. Check `include` and `exclude`.")
    else:
        yield ok(f"It serves {counted(len(served), 'dataset')}, {len(included):,} in scope.")
        if connection is None or connection.level == "ok":
            yield from _sample(pipeline, included[:: len(included) // _CANDIDATES + 1])
        yield from _estimate(config, pipeline, included)


def _connection(config: DatabaseConfig, pipeline: FreshnessPipeline) -> CheckResult:
    try:
        return pipeline.budgets.check_connection(config, pipeline.clock()) or _OVER_BUDGET
    except ExplainedError:
        return warning("Not checked until the count of its `daily_budget` can be read in DataHub.")


def _sample(pipeline: FreshnessPipeline, urns: Sequence[str]) -> Iterator[CheckResult]:
    planner, cache = pipeline.planner, pipeline.cache(Progress())
    datasets = planner.datasets(urns, cache)
    if hidden := [cache[urn] for urn in urns if cache[urn].presence == "unknown"]:
        yield problem(
            f"Cannot read {short_name(hidden[0].urn)} in the catalog. {hidden[0].trouble}. "
            + advice("View Entity Page on it")
        )
    declared = [urn for urn, planned in datasets.items() if planned.expectation]
    if datasets and not (declared or pipeline.config.learn):
        yield warning(
            f"Of {counted(len(datasets), 'dataset')} looked at, none has a usable cadence. "
            "Set `learn: true`, tag one `daily_refresh`, or add a rule with `cadence`."
        )
    probes = {}
    for urn in declared or datasets:
        plan = plan_with_cadence(planner.declarations(urn, cache), planner.declared.aliases)
        if isinstance(plan, Plan) and plan.probe.clock not in CATALOG_CLOCKS:
            probes[urn] = plan.probe
    yield from _first_reading(pipeline, probes, is_serious=bool(declared))


def _first_reading(
    pipeline: FreshnessPipeline, probes: dict[str, Probe], *, is_serious: bool
) -> Iterator[CheckResult]:
    """One unreadable table is a warning. It is a problem if no table that matters can be read."""
    failures: list[str] = []
    for urn in list(probes)[:_ATTEMPTS]:
        answer = pipeline.budgets.measure(
            {urn: probes[urn]}, pipeline.clock(), Progress(), save=False
        )[urn]
        if answer == OVER_BUDGET.answer:
            yield from [*map(warning, failures), _OVER_BUDGET]
            return
        if isinstance(answer, Reading):
            yield from map(warning, failures)
            if answer.write_count:
                yield ok(f"The database counts the writes to {short_name(urn)}.")
                return
            column = f" in {quoted(answer.column)}" if answer.column else ""
            newest = answer.day or f"{answer.newest:%Y-%m-%d %H:%M:%S} UTC"
            yield ok(f"The newest time of {short_name(urn)}{column} is {newest}.")
            return
        if answer.reason in _NO_CLOCK:
            # The table was found and its columns were listed, so the database works.
            if not pipeline.config.learn:
                yield warning(f"{short_name(urn)} needs a column to be named. {answer.detail}")
            continue
        failures.append(f"Cannot read {short_name(urn)}. {answer.detail}")
        is_serious = is_serious or answer.reason in _WHOLE_DATABASE
        if answer.reason == "timeout":
            break
    yield from map(problem if is_serious else warning, failures)


def _operations(exam: _Exam) -> Iterator[CheckResult]:
    pipeline = exam.pipeline()
    in_scope = list(filter(pipeline.planner.includes, exam.datasets()))
    clock_of = pipeline.planner.declared_clock
    if urn := next((each for each in in_scope if clock_of(each) == "operation"), None):
        yield checks.check_operations(exam.catalog(), urn)
    elif in_scope:
        result = checks.check_operations(exam.catalog(), in_scope[0])
        if result.level != "ok":
            yield warning(f"{result.text}\nUntil then, a stale finding mentions no reported write.")


def _writing(exam: _Exam) -> Iterator[CheckResult]:
    """Policies often go by platform or instance, so a dataset of each database is tried."""
    pipeline = exam.pipeline()
    if pipeline.config.dry_run:
        yield of_datahub.NOT_IN_A_DRY_RUN
        return
    by_database = defaultdict(list)
    for urn in filter(pipeline.planner.includes, exam.datasets()):
        if config := pipeline.databases.config_for(urn):
            by_database[config.platform, config.env, config.prefix].append(urn)
    for urns in list(by_database.values()) or [[]]:
        yield checks.check_writing(exam.catalog(), urns[: of_datahub.CANDIDATES])


def _lease(exam: _Exam) -> Iterator[CheckResult]:
    pipeline = exam.pipeline()
    if pipeline.config.dry_run:
        return
    catalog = exam.catalog()
    try:
        documents = Documents(catalog, pipeline.name, LEASE)
        result = checks.check_documents(catalog, documents, "the lease")
    except DocumentsHidden as error:
        result = problem(str(error))
    if result.level == "ok":
        yield ok("May write the lease that vouches for its records.")
        yield checks.check_editing(
            catalog, of_datahub.SHARED_DOCUMENT, "keep what is last known of datasets"
        )
    else:
        yield result._replace(text=f"{result.text}\n{_WITHOUT_A_LEASE}")


def _assertions(exam: _Exam) -> Iterator[CheckResult]:
    pipeline = exam.pipeline()
    if pipeline.config.assertions and not pipeline.config.dry_run:
        yield from of_datahub.own_entities(
            exam, assertion_prefix(pipeline.name), "report assertions"
        )


def _config(exam: _Exam) -> Iterator[CheckResult]:
    settings = exam.pipeline().config
    yield ok(
        f"{exam.path} names {counted(len(settings.databases), 'database')} "
        f"and {counted(len(settings.rules), 'rule')}."
    )
    if not settings.databases:
        yield warning("No table can be read. Add an entry under `databases`.")


def _rules(exam: _Exam) -> Iterator[CheckResult]:
    settings = exam.pipeline().config
    datasets = exam.datasets().values()
    names = {
        platform: {each.name for each in datasets if platform in (None, each.platform.lower())}
        for platform in {None, *(rule.platform for rule in settings.rules)}
    }
    idle = {
        "rules": [r.match for r in settings.rules if not _fits_any(r.match, names[r.platform])],
        "include": [glob for glob in settings.include if not _fits_any(glob, names[None])],
        "exclude": [glob for glob in settings.exclude if not _fits_any(glob, names[None])],
    }
    example = f", such as {quoted(min(names[None]))}" if datasets else ""
    for key, globs in idle.items():
        if globs:
            yield warning(
                f"Under `{key}`, no dataset matches {listed(map(quoted, globs))}. "
                f"A glob must fit the whole name in the URN{example}."
            )
    if not any(idle.values()):
        yield ok("Every rule and glob matches a dataset.")


def _overridden(exam: _Exam) -> Iterator[CheckResult]:
    """A rule only gives defaults, so an edit in the catalog can leave it without effect."""
    pipeline = exam.pipeline()
    urns = list(filter(pipeline.planner.includes, exam.datasets())) if pipeline.config.rules else []
    names = defaultdict(list)
    for piece in slices(urns, _DATASETS_PER_STEP):
        for urn, planned in pipeline.planner.datasets(piece, pipeline.cache(Progress())).items():
            for override in _overrides(planned) if planned.in_scope else ():
                names[override].append(short_name(urn))
    for (key, value, source), overridden in sorted(names.items()):
        yield warning(
            f"A rule's `{key}: {printable(value)}` does nothing for {listed(overridden, limit=2)}, "
            f"since the {source} outranks it. Change or remove one of the two."
        )


def _overrides(planned: PlannedDataset) -> Iterator[tuple[str, str, str]]:
    """The key, the rule's value, and where the catalog says otherwise."""
    if (declared := planned.declarations) is None:
        return
    rule = declared.defaults.rule
    level = next(filter(None, declared.in_catalog), ())
    if rule.cadence and level and all(each.text != rule.cadence for each in level):
        yield "cadence", rule.cadence, level[0].source
    if rule.column and declared.typed_column not in (None, *rule.column):
        yield "column", ", ".join(rule.column), f"property {COLUMN}"
    if rule.timezone and declared.typed_zone not in (None, rule.timezone):
        yield "timezone", rule.timezone, f"property {TIMEZONE}"


def _manifest(exam: _Exam) -> Iterator[CheckResult]:
    file = exam.pipeline().planner.manifest
    manifest = file.current()
    known = sum(manifest.loaded_at(each.name) is not None for each in exam.datasets().values())
    text = f"{file.path} says when {counted(known, 'dataset')} of the catalog are loaded."
    if known or not len(manifest):
        yield ok(text)
    else:
        yield warning(f"{text} Check that it was made for the target that DataHub has ingested.")


def _history(exam: _Exam) -> Iterator[CheckResult]:
    pipeline = exam.pipeline()
    pipeline.history.spans_of((), pipeline.clock())
    if exam.is_reader or pipeline.config.dry_run:
        yield ok("It can be read.")
    else:
        pipeline.history.storage(writable=False).check_right_to_write()
        yield ok("It can be read and written.")


def _fits_any(glob: str, names: Collection[str]) -> bool:
    return any(map(Globs([glob]).match, names)) if is_glob(glob) else glob in names


def _others(exam: _Exam) -> Checks:
    settings = exam.pipeline().config
    if settings.dbt_manifest:
        yield "dbt", _manifest
    if settings.history_url or settings.learn:
        yield "history", _history
    yield "rules", _rules
    yield "rules", _overridden
    for config in settings.databases:
        yield config.label, partial(_database, config)


CHECKS = FeatureChecks(
    config=_config,
    reading=[("operations", _operations)],
    writing=[
        ("writing", _writing),
        ("lease", _lease),
        ("assertions", _assertions),
        ("incidents", of_datahub.incidents),
    ],
    others=_others,
)
