"""The checks that `doctor` adds for a trust pipeline."""

from collections.abc import Iterator

from datahub_freshness_action.catalog import checks
from datahub_freshness_action.catalog.documents import Documents
from datahub_freshness_action.catalog.incidents import incident_prefix
from datahub_freshness_action.common.checks import CheckResult, ok, warning
from datahub_freshness_action.common.text import counted
from datahub_freshness_action.freshness.api import open_measurer
from datahub_freshness_action.runtime.doctor import of_datahub
from datahub_freshness_action.runtime.doctor.examination import Examination
from datahub_freshness_action.runtime.doctor.feature_checks import FeatureChecks
from datahub_freshness_action.trust.pipeline import TrustPipeline
from datahub_freshness_action.trust.reconcile.scorecards import all_domains


def _config(exam: Examination[TrustPipeline]) -> Iterator[CheckResult]:
    yield ok(f"{exam.path} scores trust with model {exam.pipeline().config.scoring.version}.")


def _writing(exam: Examination[TrustPipeline]) -> Iterator[CheckResult]:
    yield from of_datahub.writing(exam)
    if not exam.pipeline().config.dry_run and (domains := sorted(all_domains(exam.catalog()))):
        yield checks.check_writing(exam.catalog(), domains[: of_datahub.CANDIDATES], "domain")


def _incident_notes(exam: Examination[TrustPipeline]) -> Iterator[CheckResult]:
    pipeline = exam.pipeline()
    if pipeline.config.incidents and not pipeline.config.dry_run:
        documents = Documents(exam.catalog(), pipeline.name, "trust-incident")
        yield checks.check_documents(exam.catalog(), documents, "notes of its incidents")


def _refusals(exam: Examination[TrustPipeline]) -> Iterator[CheckResult]:
    pipeline = exam.pipeline()
    if pipeline.config.record_refusals and not pipeline.config.dry_run:
        urn = incident_prefix(pipeline.name) + checks.TRIAL
        yield checks.check_editing(exam.catalog(), urn, "record an agent's refusal")


def _history(exam: Examination[TrustPipeline]) -> Iterator[CheckResult]:
    with exam.pipeline().open_history(writable=False) as history:
        if not (exam.is_reader or exam.pipeline().config.dry_run):
            history.check_right_to_write()
        teams = history.tallies()
    if teams:
        yield ok(f"It can be read, and holds {counted(len(teams), 'team')}.")
    else:
        yield warning(
            "It holds no team yet. If the Action has run, check `history_url`: the default is a "
            "file in the working directory."
        )


def _freshness_config(exam: Examination[TrustPipeline]) -> Iterator[CheckResult]:
    pipeline = exam.pipeline()
    if path := pipeline.beside_file(pipeline.config.freshness_config):
        with open_measurer(path) as measurer:
            databases = counted(measurer.database_count, "database")
        yield ok(f"{path} names {databases}. Run `doctor` on that file to try each.")


CHECKS = FeatureChecks(
    config=_config,
    reading=[("runs", lambda exam: [checks.check_runs(exam.catalog())])],
    writing=[
        ("writing", _writing),
        ("incidents", of_datahub.incidents),
        ("incidents", _incident_notes),
    ],
    others=lambda _: [
        ("refusals", _refusals),
        ("history", _history),
        ("freshness_config", _freshness_config),
    ],
)
