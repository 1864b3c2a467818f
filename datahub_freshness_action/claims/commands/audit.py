"""`claims audit`: tries every description in the catalog, a slice of datasets at a time."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO, Any, get_args

from datahub_freshness_action.catalog.read.entities import Entity, Selection
from datahub_freshness_action.catalog.walk import Walk
from datahub_freshness_action.claims.changes.attesting import note_audit, write_attestations
from datahub_freshness_action.claims.commands.check import Heard, summary_of
from datahub_freshness_action.claims.decide.attestation import (
    DESCRIPTION_ASPECTS,
    Attestation,
    attest,
    descriptions_in,
    unlisted_columns,
    verdicts_on,
)
from datahub_freshness_action.claims.decide.limits import OverLimit
from datahub_freshness_action.claims.decide.verdict import Tested, Trial, Verdict
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.claims.trial.judge import Statement
from datahub_freshness_action.claims.vocabulary import VOCABULARY, attestations_in
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.globs import Selector
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.common.text import counted, quoted

_DATASETS_PER_SLICE = 100
_SELECTION: Selection = {"dataset": dict.fromkeys([*DESCRIPTION_ASPECTS, "structuredProperties"])}


@dataclass
class AuditCoverage:
    datasets: int = 0
    undescribed: int = 0
    unreadable: int = 0
    """Datasets that DataHub would not show."""
    over_limit: int = 0
    outages: int = 0
    """Descriptions that another audit may settle."""
    failed_writes: int = 0
    verdicts: Counter[Verdict] = field(default_factory=Counter)

    @property
    def exit_code(self) -> int:
        if self.failed_writes or self.unreadable:
            return 2
        return 1 if self.verdicts["CONTRADICTED"] else 2 if self.outages else 0

    def as_json(self) -> dict[str, Any]:
        verdicts = {each: self.verdicts[each] for each in get_args(Verdict)}
        return vars(self) | {"descriptions": self.verdicts.total(), "verdicts": verdicts}


class ClaimsAudit:
    """Keeps nothing of a slice but its counts."""

    def __init__(
        self, pipeline: ClaimsPipeline, glob: str | None, progress: Progress, *, write: bool
    ) -> None:
        self.coverage = AuditCoverage()
        self._pipeline, self._glob, self._progress = pipeline, glob, progress
        self._is_writing = write and not pipeline.config.dry_run
        self._is_dry_run = write and pipeline.config.dry_run

    def report_text(self, output: IO[str]) -> None:
        for heard in self._run():
            if heard.trial.verdict == "CONTRADICTED":
                print(heard.as_text(only="contradicted"), end="\n\n", file=output)
        print(*self._conclusion(), sep="\n", file=output)

    def report_json(self, output: IO[str]) -> None:
        output.write('{"claims": [')
        for position, heard in enumerate(self._run()):
            output.write((",\n" if position else "\n") + json.dumps(heard.as_json()))
        output.write(f'\n], "coverage": {json.dumps(self.coverage.as_json())}}}\n')

    def _run(self) -> Iterator[Heard]:
        pipeline = self._pipeline
        if self._is_writing:
            pipeline.writer.define_terms()
        walk, selector = Walk(pipeline.catalog), Selector([self._glob or "*"])
        done = 0
        while urns := walk.take(_DATASETS_PER_SLICE):
            datasets = pipeline.catalog.reader.read(filter(selector.fits, urns), _SELECTION)
            yield from self._try(list(datasets.values()))
            done += len(urns)
            self._progress.report("Trying descriptions", done, walk.total)
        if self._glob and not self.coverage.datasets:
            raise ExplainedError(
                f"{quoted(self._glob)} fits no dataset. Give a glob on the name in a dataset's "
                "URN, such as 'shop.public.*'."
            )

    def _try(self, datasets: Sequence[Entity]) -> Iterator[Heard]:
        coverage, statements = self.coverage, []
        for dataset in datasets:
            own = _statements_of(dataset) if dataset.is_live else []
            coverage.datasets += dataset.presence in ("live", "unknown")
            coverage.unreadable += dataset.presence == "unknown"
            coverage.undescribed += dataset.is_live and not own
            statements += own
        attestations: dict[str, list[Attestation]] = {e.urn: [] for e in datasets if e.is_live}
        by_urn = {each.urn: each for each in datasets}
        settled: dict[Statement, Trial] = {}
        trials = self._pipeline.judge.try_each(statements, may_save=self._is_writing)
        for statement, outcome in zip(statements, trials, strict=True):
            if isinstance(outcome, OverLimit):
                coverage.over_limit += 1
                trial = Trial((Tested("limit", "", "unsettled", str(outcome), 0),))
            elif (trial := outcome).is_outage:
                # An outage must not replace a verdict that evidence gave.
                coverage.outages += 1
            elif not (trial.is_out_of_scope and _has_verdict(by_urn[statement.urn], statement)):
                urn, column, text = statement.urn, statement.column, statement.text
                attestations[urn].append(attest(column, text, trial.verdict))
                settled[statement] = trial
            coverage.verdicts[trial.verdict] += 1
            yield Heard(statement, trial)
        if self._is_writing and attestations:
            coverage.failed_writes += len(write_attestations(self._pipeline, attestations))
            note_audit(self._pipeline, settled)

    def _conclusion(self) -> Iterator[str]:
        coverage = self.coverage
        yield summary_of(coverage.verdicts)
        datasets = counted(coverage.datasets, "dataset")
        yield f"{datasets}, {coverage.undescribed:,} with no description."
        if coverage.verdicts["UNSUPPORTED"]:
            yield "Some of the unsupported may be false too. `--format json` gives their evidence."
        if not self._pipeline.config.freshness_config:
            yield "No rows were read. Name the freshness pipeline's file as `freshness_config`."
        gaps = [
            (
                coverage.outages,
                "description",
                "met a database that is down, at a cost limit, or may be a lagging replica. "
                "`--format json` says which.",
            ),
            (coverage.over_limit, "description", "held too much to be tried."),
            (coverage.unreadable, "dataset", "could not be read. Run `datahub-freshness doctor`."),
            (
                coverage.failed_writes,
                "dataset",
                "could not be written. Run `datahub-freshness doctor`.",
            ),
        ]
        yield from (f"{counted(count, noun)} {rest}" for count, noun, rest in gaps if count)
        if self._is_dry_run:
            yield "Nothing was written, since this is a dry run."


def _has_verdict(dataset: Entity, statement: Statement) -> bool:
    stored = attestations_in(VOCABULARY.terms_in(dataset.aspects))
    return bool(verdicts_on({statement.column: statement.text}, stored))


def _statements_of(dataset: Entity) -> list[Statement]:
    texts, dropped = descriptions_in(dataset.aspects), unlisted_columns(dataset.aspects)
    return [Statement(dataset.urn, c, text) for c, text in texts.items() if c not in dropped]
