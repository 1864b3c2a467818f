"""The loop. The model searches and chooses, and our code does everything that has an effect.

The model sees none of the gate's verdicts until its first choice is refused. So that choice is the
table which fits the task best, whose owners should hear of it. From then on it is shown only
tables that the gate allows.
"""

import re
from collections.abc import Callable
from typing import Any

from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.text import counted
from datahub_freshness_action.common.urns import parse_dataset_urn
from datahub_freshness_action.trust.navigator import prompts
from datahub_freshness_action.trust.navigator.gate_client import GateClient
from datahub_freshness_action.trust.navigator.replies import as_step, last_object
from datahub_freshness_action.trust.navigator.steps import (
    Candidate,
    Corrected,
    Described,
    Navigation,
    NavigationStep,
    Proposed,
    SearchStep,
    ToldOwners,
)

_MOST_REPLIES_WITHOUT_JSON = 3


Ask = Callable[[str, dict[str, Any]], str]
"""From the next prompt, and the schema for its reply, to that reply."""


class Navigator:
    """For one task. `on_step` is told of each step as it is taken."""

    def __init__(
        self,
        task: str,
        ask: Ask,
        gate: GateClient,
        *,
        record_refusals: bool,
        on_step: Callable[[NavigationStep], object],
    ) -> None:
        self._task = task
        self._ask = ask
        self._gate = gate
        self._record_refusals = record_refusals
        self._on_step = on_step
        self._steps: list[NavigationStep] = []
        self._requests = self._replies_without_json = 0
        self._queries: set[frozenset[str]] = set()
        self._shown: dict[str, Candidate] = {}
        self._descriptions: list[str | None] = []
        self._rejected: dict[str, Candidate] = {}
        self._has_first_choice = False

    def run(self, most_requests: int) -> Navigation:
        prompt = prompts.opening(self._task)
        while self._requests < most_requests:
            self._requests += 1
            schema = self._schema(is_last=self._requests == most_requests)
            outcome = self._take(self._ask(prompt, schema))
            if isinstance(outcome, Navigation):
                return outcome
            prompt = outcome
        spent = counted(most_requests, "request")
        return self._ended(None, f"In {spent}, the model chose no table that the gate allows.")

    def _schema(self, *, is_last: bool) -> dict[str, Any]:
        choices = [urn for urn, each in self._shown.items() if self._is_offered(each)]
        # Left free, a small model repeats a step of no use until its requests run out.
        must_answer = bool(choices) and (is_last or isinstance(self._steps[-1], Corrected))
        return prompts.reply_schema(
            choices, may_answer=bool(self._queries), must_answer=must_answer
        )

    def _take(self, text: str) -> Navigation | str:
        """The end, or what to tell the model next."""
        if (value := last_object(text)) is None:
            self._replies_without_json += 1
            if self._replies_without_json == _MOST_REPLIES_WITHOUT_JSON:
                raise ExplainedError(
                    f"The model's last {_MOST_REPLIES_WITHOUT_JSON} replies held no JSON object. "
                    "Use a model and a server that can follow a JSON schema."
                )
            return self._correct(prompts.NO_JSON)
        self._replies_without_json = 0
        if (reply := as_step(value)) is None:
            return self._correct(prompts.NO_STEP)
        if reply.action == "search":
            return self._search(reply.query)
        if reply.action == "describe":
            return self._describe(reply.urn)
        if reply.urn:
            return self._propose(reply.urn, reply.reason)
        return self._ended(None, reply.reason or "The model found no table that fits.")

    def _search(self, query: str) -> str:
        if not (words := frozenset(re.findall(r"\w+", query.lower()))):
            return self._correct(prompts.NO_STEP)
        if words in self._queries:
            return self._correct(prompts.SEARCHED_ALREADY)
        self._queries.add(words)
        found = self._gate.search(query)
        self._note(found)
        return self._showing(
            found.candidates, lambda each: prompts.results(self._task, each, self._shown)
        )

    def _describe(self, urn: str) -> str:
        if urn not in self._shown:
            return self._correct(prompts.NOT_A_RESULT)
        if Described(urn=urn) in self._steps:
            return self._correct(prompts.DESCRIBED_ALREADY)
        self._note(Described(urn=urn))
        details = self._gate.describe(urn)
        self._descriptions += [details.description, *(c.description for c in details.columns)]
        return prompts.description(self._task, details)

    def _propose(self, urn: str, reason: str) -> Navigation | str:
        """The gate is asked anew, unless a search found that it cannot judge the table."""
        searches = (each for each in self._steps if isinstance(each, SearchStep))
        if urn not in self._shown and any(urn in each.unreadable for each in searches):
            return self._correct(prompts.NOT_A_RESULT)
        is_repeated = urn in self._rejected
        ruling = self._rejected[urn] if is_repeated else self._gate.ruling(urn)
        self._note(Proposed(reason=reason, candidate=ruling))
        if ruling.allowed:
            return self._ended(urn, reason or "The model gave no reason.")
        self._rejected[urn] = ruling
        others = self._turn_down(ruling) if ruling.exists and not is_repeated else []
        return self._showing(
            others, lambda each: prompts.refusal(self._task, ruling, each, self._shown)
        )

    def _turn_down(self, refused: Candidate) -> list[Candidate]:
        if not (self._has_first_choice or self._was_put_forward(refused.urn)):
            self._has_first_choice = True
            if self._record_refusals:
                self._note(self._tell_owners(refused))
        others = self._gate.alternatives(refused.urn)
        self._note(others)
        return others.candidates

    def _was_put_forward(self, urn: str) -> bool:
        """Whether only a description named it, perhaps so that its owners get an incident."""
        if urn in self._shown or (dataset := parse_dataset_urn(urn)) is None:
            return False
        name = re.compile(rf"{re.escape(dataset.name)}(?!\w)", re.IGNORECASE)
        return any(name.search(text) for text in self._descriptions if text)

    def _tell_owners(self, refused: Candidate) -> ToldOwners:
        """In the user's words and the gate's, and never in the model's."""
        try:
            outcome, incident = self._gate.record_refusal(refused.urn, self._task, refused.refusal)
        except ExplainedError as error:
            return ToldOwners(urn=refused.urn, outcome="failed", error=str(error))
        return ToldOwners(urn=refused.urn, outcome=outcome, incident=incident)

    def _showing(self, found: list[Candidate], prompt_for: Callable[[list[Candidate]], str]) -> str:
        offered = [each for each in found if self._is_offered(each)]
        prompt = prompt_for(offered)
        self._shown |= {each.urn: each for each in offered}
        self._descriptions += [each.description for each in offered]
        return prompt

    def _is_offered(self, candidate: Candidate) -> bool:
        is_open = candidate.allowed or not self._has_first_choice
        return is_open and candidate.urn not in self._rejected

    def _correct(self, problem: str) -> str:
        self._note(Corrected(problem=problem))
        return problem

    def _note(self, step: NavigationStep) -> None:
        self._steps.append(step)
        self._on_step(step)

    def _ended(self, urn: str | None, reason: str) -> Navigation:
        return Navigation(
            urn=urn,
            reason=reason,
            rejected=[*self._rejected.values()],
            steps=self._steps,
            requests=self._requests,
        )
