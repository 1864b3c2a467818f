"""Has a language model read the sentences that the rules left. It is sent no row and no count."""

import asyncio
import json
import logging
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import lru_cache

from datahub_freshness_action.claims.decide.limits import MOST_PROPOSITIONS
from datahub_freshness_action.claims.decide.model_answers import INSTRUCTIONS, ModelAnswer, believed
from datahub_freshness_action.claims.decide.propositions import Proposition, Subject
from datahub_freshness_action.claims.decide.reading.layout import sentences
from datahub_freshness_action.claims.decide.reading.names import TableNames
from datahub_freshness_action.common.clock import Clock
from datahub_freshness_action.common.deadlines import within
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.language_models import make_model, require_model_extra
from datahub_freshness_action.common.model_settings import ModelSettings

logger = logging.getLogger(__name__)

_TIMEOUT = timedelta(seconds=30)
_PAUSE_AFTER_FAILURE = timedelta(minutes=1)
_MOST_SENTENCES, _MOST_COLUMNS, _MOST_TOKENS = 30, 500, 2_000
_ANSWERS_KEPT = 500


class _Malformed(Exception):
    """The model's answer did not fit the schema."""


class ModelReader:
    def __init__(self, settings: ModelSettings, clock: Clock) -> None:
        require_model_extra()
        self._settings, self._clock = settings, clock
        self._failed_at: datetime | None = None
        # A model need not answer alike twice, and a retrial should.
        self._answer = lru_cache(_ANSWERS_KEPT)(self._ask)

    def read_on(
        self, text: str, subject: Subject, read: Sequence[Proposition]
    ) -> list[Proposition] | None:
        """Further propositions, within the limit. None if the model fails."""
        quoted = {each.quote for each in read}
        quotes = dict.fromkeys(each.quote for each in sentences(text, TableNames(subject)))
        left = [each for each in quotes if each not in quoted][:_MOST_SENTENCES]
        room = MOST_PROPOSITIONS - len(read)
        if not left or room <= 0:
            return []
        if self._is_paused():
            return None
        prompt = {
            "table": subject.table,
            "columns": subject.columns[:_MOST_COLUMNS],
            "column": subject.column,
            "sentences": dict(enumerate(left, 1)),
        }
        try:
            answer = self._answer(json.dumps(prompt))
        except _Malformed:
            # One text that confuses the model must not pause it for all the others.
            logger.info("The model's answer about a text did not fit the schema.")
            return None
        except Exception as error:
            # Or an audit would wait for a silent model once for each description.
            self._failed_at = self._clock()
            # A provider's message can quote the request, and with it a key.
            cause = error if isinstance(error, ExplainedError) else type(error).__name__
            logger.warning("The model gave no answer, so only rules read for a minute: %s", cause)
            return None
        return believed(answer, left, subject)[:room]

    def _is_paused(self) -> bool:
        since = self._failed_at
        return since is not None and since <= self._clock() < since + _PAUSE_AFTER_FAILURE

    def _ask(self, prompt: str) -> ModelAnswer:
        model = make_model(self._settings)
        seconds = (self._settings.timeout or _TIMEOUT).total_seconds()
        from pydantic_ai import Agent, NativeOutput, UnexpectedModelBehavior

        # Small local models follow a schema, and cannot call tools.
        is_native = self._settings.name.startswith(("openai:", "ollama:"))
        agent = Agent(
            model,
            output_type=NativeOutput(ModelAnswer) if is_native else ModelAnswer,
            instructions=INSTRUCTIONS,
            model_settings={"max_tokens": _MOST_TOKENS},
        )

        async def run() -> ModelAnswer:
            try:
                async with asyncio.timeout(seconds), agent:
                    return (await agent.run(prompt)).output
            except UnexpectedModelBehavior:
                raise _Malformed from None

        # On a thread of its own, since the caller's may have an event loop already.
        return within(seconds + 1, lambda: asyncio.run(run()))
