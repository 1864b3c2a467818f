"""The checks that `doctor` adds for a claims pipeline."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import closing
from importlib.util import find_spec

from datahub_freshness_action.catalog import checks
from datahub_freshness_action.catalog.documents import Documents
from datahub_freshness_action.catalog.errors import CatalogRefused
from datahub_freshness_action.claims.decide.propositions import Subject, Unread
from datahub_freshness_action.claims.decide.reading.rules import read
from datahub_freshness_action.claims.decide.slots import SLOT_ASPECTS
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.common.checks import CheckResult, ok, problem, warning
from datahub_freshness_action.common.errors import install_advice
from datahub_freshness_action.common.globs import Globs
from datahub_freshness_action.common.pipeline_file import load_pipeline_file
from datahub_freshness_action.common.text import counted, listed, quoted
from datahub_freshness_action.freshness.api import open_row_counter
from datahub_freshness_action.runtime.doctor import of_datahub
from datahub_freshness_action.runtime.doctor.examination import Examination
from datahub_freshness_action.runtime.doctor.feature_checks import FeatureChecks

_Exam = Examination[ClaimsPipeline]
_MUTATIONS = "TOOLS_IS_MUTATION_ENABLED"
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z`])|\n")


def _config(exam: _Exam) -> Iterator[CheckResult]:
    yield ok(f"{exam.path} is valid.")
    if exam.pipeline().config.dry_run:
        yield warning("Under `dry_run`, no write is blocked or reverted.")


def _reverts(exam: _Exam) -> Iterator[CheckResult]:
    if exam.pipeline().config.dry_run:
        return
    results = [
        checks.check_editing(
            exam.catalog(), f"urn:li:{kind}:freshness-doctor", f"revert a write to a {kind}"
        )
        for kind in SLOT_ASPECTS
        if kind != "dataset"
    ]
    faults = [each for each in results if each.level != "ok"]
    yield from faults or [ok("May revert writes to the other types of entity too.")]


def _budget(exam: _Exam) -> Iterator[CheckResult]:
    pipeline = exam.pipeline()
    path = pipeline.beside_file(pipeline.config.freshness_config)
    if path is None or pipeline.config.dry_run:
        return
    with closing(open_row_counter(path, pipeline.clock)) as counter:
        if any(each.daily_budget is not None for each in counter.config.databases):
            documents = Documents(exam.catalog(), load_pipeline_file(path).name, "budget")
            yield checks.check_documents(exam.catalog(), documents, "count of `daily_budget`")


def _ledger(exam: _Exam) -> Iterator[CheckResult]:
    ledger = exam.pipeline().ledger_for_reading
    if not exam.is_reader:
        ledger.check_right_to_write()
    if agents := ledger.agents():
        claims = counted(sum(agents.values()), "claim")
        yield ok(f"It can be read, and holds {claims} by {counted(len(agents), 'agent')}.")
    else:
        yield warning(
            "It holds no claim yet. If an agent has written, check that the proxy and the Action "
            "have the same pipeline file, or the same `history_url`."
        )


def _freshness_config(exam: _Exam) -> Iterator[CheckResult]:
    pipeline = exam.pipeline()
    if (path := pipeline.beside_file(pipeline.config.freshness_config)) is None:
        yield warning("It is not set, so no rows are read. Name the freshness pipeline's file.")
        return
    with closing(open_row_counter(path, pipeline.clock)) as counter:
        databases = counted(len(counter.config.databases), "database")
    yield ok(f"{path} names {databases}. Run `doctor` on that file to try each.")


def _agents(exam: _Exam) -> Iterator[CheckResult]:
    if not (globs := exam.pipeline().config.agents):
        yield warning(
            "It is not set, so a write that goes past the proxy counts as a person's and is not "
            'tried. Name the agents\' users, as in ["urn:li:corpuser:docbot*"].'
        )
        return
    if bare := [each for each in globs if not each.startswith(("urn:li:", "*"))]:
        yield problem(
            f"{listed(map(quoted, bare))} can match no actor. A glob must fit the whole URN, as "
            "in urn:li:corpuser:docbot*."
        )
        return
    try:
        user = exam.catalog().connection.own_user()
    except CatalogRefused:
        user = None
    if user is None:
        yield warning("DataHub does not say whose token this is. Keep its user out of `agents`.")
    elif Globs(globs).match(user):
        yield warning(
            f"It matches {user}, this pipeline's own user, so whatever else is written as that "
            "user is tried, and may be reverted. Give each agent its own user, or narrow the glob."
        )
    else:
        yield ok(f"It does not match {user}, this pipeline's own user.")


def _upstream(exam: _Exam) -> Iterator[CheckResult]:
    if (upstream := exam.pipeline().config.upstream) is None:
        yield warning("It is not set. The proxy needs it, and the Action does not.")
        return
    if find_spec("mcp") is None:
        yield problem(f"The proxy needs an extra. {install_advice('mcp')}")
    if upstream.url:
        yield ok("It is a running server, which is not contacted until the proxy starts.")
        return
    program = upstream.command[0]
    if found := shutil.which(program, path=upstream.env.get("PATH", os.environ.get("PATH"))):
        yield ok(f"The proxy would start {found}.")
    else:
        yield problem(
            f"There is no program {quoted(program, 200)}. Install mcp-server-datahub in an "
            "environment of its own, as with pipx, or give the program's whole path."
        )
    if upstream.env.get(_MUTATIONS, "").lower() != "true":
        yield warning(f'Agents get no tool that writes. Add {_MUTATIONS}: "true" under `env`.')


def _model(exam: _Exam) -> Iterator[CheckResult]:
    if (model := exam.pipeline().config.model) is None:
        return
    if find_spec("pydantic_ai") is None:
        yield problem(f"A model needs an extra. {install_advice('model')}")
    else:
        yield ok(f"The extra is installed. No request was sent to {model.name}.")


def _words(exam: _Exam) -> Iterator[CheckResult]:
    words = exam.pipeline().config.words
    unread = [
        problem(
            f"Under {quoted(word)}, the rules cannot read {quoted(sentence, 200)}. Write it "
            'as a plain rule, such as "status is one of completed, returned".'
        )
        for word, meaning in words.items()
        for sentence in _SENTENCE_END.split(meaning.strip())
        if not _can_be_read(sentence)
    ]
    if words:
        yield from unread or [ok(f"The meaning of {counted(len(words), 'word')} can be read.")]


def _can_be_read(sentence: str) -> bool:
    """No table is at hand, so each of its words is tried as the name of a column."""
    names = tuple(dict.fromkeys(re.findall(r"[^\W\d]\w*", sentence)))
    subjects = [
        Subject("sample", ("sample_value",), "sample_value"),
        *(Subject("sample", (name,), None) for name in names),
        Subject("sample", names, None),
    ]
    readings = (read(sentence, each, {}) for each in subjects)
    return any(found and not any(isinstance(p, Unread) for p in found) for found in readings)


CHECKS = FeatureChecks(
    config=_config,
    writing=[
        ("writing", of_datahub.writing),
        ("reverts", _reverts),
        ("incidents", of_datahub.incidents),
        ("budget", _budget),
    ],
    others=lambda _: [
        ("ledger", _ledger),
        ("freshness_config", _freshness_config),
        ("agents", _agents),
        ("upstream", _upstream),
        ("model", _model),
        ("words", _words),
    ],
)
