"""How often `claims check` is right about true descriptions, and about their false twins."""

import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import yaml

from benchmarks.always_on import rig
from benchmarks.claims.accuracy import cases, catalog, published, twins
from benchmarks.harness import measure
from datahub_freshness_action.sandbox.sandbox import Sandbox
from tests.support.data import data_folder

_VERDICTS = ("SUPPORTED", "CONTRADICTED", "UNSUPPORTED", "UNVERIFIABLE")
_CHECKABLE, _UNCHECKABLE, _FALSE = "true, checkable", "true, not checkable", "false"
# What is not listed among the failures. An uncheckable text may be supported by a name in it.
_RIGHT = {
    _CHECKABLE: {"SUPPORTED"},
    _UNCHECKABLE: {"UNVERIFIABLE", "SUPPORTED"},
    _FALSE: {"CONTRADICTED"},
}
_SOMETHING_IS_CONTRADICTED = 1


class Answer(NamedTuple):
    question: twins.Question
    claim: Mapping[str, Any]

    @property
    def group(self) -> str:
        if not self.question.is_true:
            return _FALSE
        return _CHECKABLE if self.question.description.kind else _UNCHECKABLE


def run(options: Namespace) -> dict[str, bool]:
    with TemporaryDirectory(prefix="freshness-bench-") as name:
        folder = Path(name)
        corpora = cases.ours(folder)
        if (data := data_folder() / "descriptions").is_dir():
            corpora += published.corpora(data, folder)
        else:
            print("The published descriptions are left out: set FRESHNESS_TEST_DATA to have them.")
        answers = [answer for corpus in corpora for answer in _check(corpus, folder)]

    counts: dict[str, dict[str, Counter[str]]] = {}
    for answer in answers:
        part, verdict = answer.question.description.part, answer.claim["verdict"]
        counts.setdefault(part, {group: Counter() for group in _RIGHT})[answer.group][verdict] += 1
        is_shown = options.held_out or part not in cases.SET_ASIDE
        if is_shown and verdict not in _RIGHT[answer.group]:
            _print_failure(answer)
    rows = [
        {"Descriptions": part, "Label": group, "Texts": count.total()}
        | {verdict: count[verdict] for verdict in _VERDICTS}
        for part, groups in counts.items()
        for group, count in groups.items()
    ]
    rig.print_rows("Verdicts on model-labelled descriptions", rows)
    return {
        f"{part}: {target}": is_met
        for part, groups in counts.items()
        for target, is_met in _targets(groups).items()
    }


def _check(corpus: cases.Corpus, folder: Path) -> list[Answer]:
    questions = twins.questions(corpus)
    databases = sorted({each.database for each in questions})
    lines = [
        {
            "urn": catalog.urn(each.database, each.description.table),
            "column": each.description.column,
            "text": each.text,
        }
        for each in questions
    ]
    (folder / "texts.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    with Sandbox(record_changes=False) as hub:
        for database in databases:
            catalog.ingest(hub, database, corpus)
        _write_pipelines(folder, hub.url, databases)
        program = Path(sys.executable).with_name("datahub-freshness")
        if corpus.cadences:
            # A stated cadence is tried on the freshness record, which only the monitor can write.
            timed = [catalog.urn(each, table) for each in databases for table in corpus.cadences]
            measure([program, "scan", "-c", "freshness.yml", "--write", *timed], folder)
        words = "claims check -c claims.yml --file texts.jsonl --format json"
        output, _ = measure(
            [program, *words.split()], folder, exit_codes=[0, _SOMETHING_IS_CONTRADICTED]
        )
    claims = {(c["urn"], c["column"], c["text"]): c for c in json.loads(output)["claims"]}
    return [
        Answer(question, claims[tuple(line.values())])
        for question, line in zip(questions, lines, strict=True)
    ]


def _write_pipelines(folder: Path, server: str, databases: Sequence[Path]) -> None:
    configs = {
        "freshness": {"databases": [catalog.settings(each) for each in databases]},
        "claims": {"freshness_config": str(folder / "freshness.yml")},
    }
    for name, config in configs.items():
        action = {"type": name, "config": config}
        pipeline = {"name": name, "datahub": {"server": server}, "action": action}
        (folder / f"{name}.yml").write_text(yaml.safe_dump(pipeline))


def _print_failure(answer: Answer) -> None:
    question, description = answer.question, answer.question.description
    print(
        f"{answer.claim['verdict']} but {answer.group} ({description.part}; "
        f"{description.kind or description.trap or 'prose'}) {description.of}: {question.text!r}",
        file=sys.stderr,
    )
    if not question.is_true and description.false_rows:
        print(f"    after: {description.false_rows}", file=sys.stderr)
    for each in answer.claim["propositions"]:
        print(f"    {each['kind']}, {each['result']}: {each['evidence']}", file=sys.stderr)


def _targets(groups: Mapping[str, Counter[str]]) -> dict[str, bool]:
    checkable, false = groups[_CHECKABLE], groups[_FALSE]
    blocked = checkable["CONTRADICTED"] + groups[_UNCHECKABLE]["CONTRADICTED"]
    supported = checkable["SUPPORTED"] / checkable.total()
    caught = false["CONTRADICTED"] / false.total()
    passed, unread = false["SUPPORTED"], false["UNVERIFIABLE"]
    return {
        f"no true description is contradicted ({blocked})": not blocked,
        f"at least 85% of the checkable ones are supported ({supported:.1%})": supported >= 0.85,
        f"no false description is supported ({passed})": not passed,
        f"at least 85% of the false ones are contradicted ({caught:.1%})": caught >= 0.85,
        f"the other false ones are held ({unread} unverifiable)": not (passed or unread),
    }
