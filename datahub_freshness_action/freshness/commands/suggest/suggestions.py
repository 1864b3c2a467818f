"""Runs the learner on the selected datasets, and turns each lesson into the keys of a rule."""

from collections.abc import Sequence
from dataclasses import dataclass

from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.common.text import listed, quoted
from datahub_freshness_action.common.times import format_duration
from datahub_freshness_action.freshness.commands.targets import choose_targets
from datahub_freshness_action.freshness.decide.cadence import DAY, parse_cadence
from datahub_freshness_action.freshness.decide.finding import Finding
from datahub_freshness_action.freshness.decide.learning.lesson import Lesson
from datahub_freshness_action.freshness.decide.learning.patterns import Declined
from datahub_freshness_action.freshness.measure.evaluation import Evaluation
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.plan.manifest import LoadedAt
from datahub_freshness_action.freshness.plan.plans import Declarations

_VIEW = Declined(
    reason="view", detail="With `learn: true`, a view takes the verdict of its least fresh source."
)


@dataclass(frozen=True)
class Suggestion:
    keys: dict[str, str]
    """Empty if there is no rule to give."""
    evidence: str = ""
    declined: Declined | None = None
    dbt: LoadedAt | None = None


def suggest(
    pipeline: FreshnessPipeline, selectors: Sequence[str], progress: Progress
) -> dict[str, Suggestion]:
    """By URN, for each selected dataset whose declarations give no verdict. It needs `learn`."""
    pipeline.catalog.connection.check_server()
    targets = choose_targets(pipeline, selectors, progress)
    evaluation = Evaluation(pipeline, progress, may_recall=False)
    evaluation.look_up(sorted(targets.discovered))
    in_scope = {urn for urn, planned in evaluation.datasets.items() if planned.in_scope}
    urns = sorted(in_scope | targets.named)
    evaluation.conclude(urns, measure=urns)
    findings = [*targets.malformed, *map(evaluation.finding, urns)]
    if unmatched := targets.discovery(findings).unmatched:
        raise ExplainedError(
            f"{listed(map(quoted, unmatched))} fits no dataset in scope. "
            "Write a name as `scan` prints it."
        )
    suggestions = {each.urn: _suggestion(each, evaluation) for each in findings}
    return {urn: s for urn, s in suggestions.items() if s.keys or s.declined or s.dbt}


def _suggestion(finding: Finding, evaluation: Evaluation) -> Suggestion:
    urn, lesson = finding.urn, evaluation.learning.lessons.get(finding.urn) or Lesson()
    declared = evaluation.datasets[urn].declarations if urn in evaluation.datasets else None
    dbt = declared.dbt if declared and declared.dbt and declared.dbt.remark else None
    if urn in evaluation.learning.views:
        return Suggestion({}, declined=_VIEW, dbt=dbt)
    if declared and lesson.origin == "events":
        return _from_events(lesson, declared, dbt)
    if finding.reason and not (lesson.pattern and finding.reason == "no_change_seen"):
        return Suggestion({}, declined=Declined(finding.reason, finding.verdict.detail), dbt=dbt)
    if lesson.reason or declared is None:
        return Suggestion({}, declined=Declined(lesson.reason, lesson.detail), dbt=dbt)
    origin = f"Learned from {lesson.grounds}. " if lesson.pattern else ""
    return Suggestion(_keys(lesson, declared), f"{origin}It is {finding.state} now.", dbt=dbt)


def _from_events(lesson: Lesson, declared: Declarations, dbt: LoadedAt | None) -> Suggestion:
    """Events that are hours apart are mostly loaded in batches, where their rule would alarm."""
    if parse_cadence(lesson.cadence).length < DAY:
        return Suggestion({}, declined=Declined(lesson.reason, lesson.detail), dbt=dbt)
    evidence = f"Only from {lesson.grounds}. Check that it is loaded as often."
    return Suggestion(_keys(lesson, declared), evidence, dbt=dbt)


def _keys(lesson: Lesson, declared: Declarations) -> dict[str, str]:
    rule = declared.defaults.rule
    dbt_column = declared.dbt.column if declared.dbt and not declared.typed_column else None
    keys = {
        "clock": None if lesson.clock in ("column", rule.clock) else lesson.clock,
        "column": lesson.column or dbt_column,
        "cadence": lesson.cadence,
        "grace": format_duration(lesson.grace) if lesson.grace and rule.grace is None else None,
    }
    return {key: text for key, text in keys.items() if text}
