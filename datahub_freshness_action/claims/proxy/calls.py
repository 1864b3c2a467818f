"""What becomes of one tool call: a read is annotated, and a write is put on trial."""

import json
import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any, NamedTuple

import anyio
from anyio.to_thread import run_sync
from mcp import MCPError
from mcp.types import CallToolResult, TextContent, Tool

from datahub_freshness_action.claims.changes.guard import (
    Caller,
    ForwardOutcome,
    GuardAnswer,
    WriteGuard,
)
from datahub_freshness_action.claims.decide.limits import OverLimit
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.claims.proxy import annotations
from datahub_freshness_action.claims.proxy.arguments import WRITE_TOOLS, NotUnderstood, parse_call
from datahub_freshness_action.claims.proxy.upstream import UpstreamLink, UpstreamLost
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.redaction import scrub
from datahub_freshness_action.common.text import printable, shortened

logger = logging.getLogger(__name__)

_LATELY = timedelta(minutes=15)
_MOST_REMEMBERED = 50
_ANNOTATION_SECONDS = 5
_ANNOTATION_THREADS = 8
_RESEND = "Send it again, in a call of its own."
_LISTED_LATE = ("search_documents", "grep_documents")
_CITES = {
    "type": "array",
    "items": {"type": "string"},
    "description": "The ids of earlier claims that this write is built on, if any.",
}


@dataclass(frozen=True)
class AgentLogin:
    agent: str
    token: str | None = field(repr=False)
    """What upstream is to show DataHub."""
    is_own: bool
    """False if the token is the pipeline's."""
    may_write: bool = True


def is_read(tool: Tool | None) -> bool:
    hinted = tool and tool.annotations and tool.annotations.read_only_hint
    return bool(tool and hinted and tool.name not in WRITE_TOOLS)


def with_cites(tool: Tool) -> Tool:
    if tool.name not in WRITE_TOOLS:
        return tool
    properties = tool.input_schema.get("properties", {}) | {"cites": _CITES}
    return tool.model_copy(update={"input_schema": tool.input_schema | {"properties": properties}})


def refusal(message: str, claims: Iterable[dict[str, Any]] = ()) -> CallToolResult:
    message = "\n".join(map(printable, scrub(message).splitlines()))
    return CallToolResult(
        content=[TextContent(text=message)],
        structured_content={"success": False, "message": message, "claims": list(claims)},
        is_error=True,
    )


class ToolCalls:
    def __init__(self, pipeline: ClaimsPipeline, guard: WriteGuard) -> None:
        self._pipeline = pipeline
        self._guard = guard
        self._annotator = annotations.Annotator(pipeline.catalog, pipeline.clock)
        # Threads of their own, so that writes which wait for the ledger hold up no read.
        self._annotating = anyio.CapacityLimiter(_ANNOTATION_THREADS)
        self._read_at: dict[str, dict[str, datetime]] = {}

    async def answer(
        self, link: UpstreamLink, login: AgentLogin, name: str, arguments: dict[str, Any]
    ) -> CallToolResult:
        tool = await link.tool(name)
        if is_read(tool):
            return await self._annotated(login.agent, await link.read(name, arguments))
        if tool is None and name in WRITE_TOOLS:
            # A held write can be made later by us, which would get round upstream's own switch.
            return refusal(
                f"DataHub's MCP server does not offer {name}, so nothing was written. "
                "Its operator can set TOOLS_IS_MUTATION_ENABLED."
            )
        if tool is None and name in _LISTED_LATE:
            return refusal(
                f"DataHub's MCP server does not offer {name} at present. "
                "It does within a minute of the catalog's first document."
            )
        if not login.may_write:
            # A verdict tells something about rows that this user may have no right to read.
            return refusal(
                f"Nothing was written, since {login.agent} is not an agent here. "
                "The proxy's operator can add it to `agents`."
            )
        await link.require_alive()
        # A write that was let through is read back, even if the agent has hung up.
        with anyio.CancelScope(shield=True):
            result = await self._write(link, self._caller(login), name, arguments)
        return result  # noqa: RET504  (mypy cannot tell that the scope is never cancelled)

    async def _annotated(self, agent: str, result: CallToolResult) -> CallToolResult:
        if result.is_error:
            return result
        try:
            return await self._with_notes(agent, result.model_copy(deep=True))
        except Exception:
            logger.exception("A result could not be annotated, and is passed on as it came.")
            return result

    async def _with_notes(self, agent: str, result: CallToolResult) -> CallToolResult:
        texts = [(each, _json(each.text)) for each in result.content if each.type == "text"]
        shown = [result.structured_content, *(value for _, value in texts)]
        if not (datasets := list(annotations.datasets_in(shown))):
            return result
        urns = list(dict.fromkeys(each["urn"] for each in datasets))[: annotations.MOST_DATASETS]
        self._remember(agent, urns)
        with_columns = any(map(annotations.columns_in, datasets))
        ask, notes = partial(self._annotator.notes_on, urns, with_columns), {}
        with anyio.move_on_after(_ANNOTATION_SECONDS), suppress(ExplainedError):
            notes = await run_sync(ask, abandon_on_cancel=True, limiter=self._annotating)
        for each in datasets:
            annotations.annotate(each, notes.get(each["urn"]))
        for block, value in texts:
            if isinstance(value, dict | list):
                block.text = _text(value)
        return result

    def _remember(self, agent: str, urns: list[str]) -> None:
        earlier = {u: at for u, at in self._read_at.get(agent, {}).items() if u not in urns}
        latest = dict.fromkeys(urns, self._pipeline.clock()) | earlier
        self._read_at[agent] = dict(list(latest.items())[:_MOST_REMEMBERED])

    def _caller(self, login: AgentLogin) -> Caller:
        since = self._pipeline.clock() - _LATELY
        has_read = [urn for urn, at in self._read_at.get(login.agent, {}).items() if at > since]
        return Caller(login.agent, has_read=has_read, has_own_token=login.is_own)

    async def _write(
        self, link: UpstreamLink, caller: Caller, name: str, arguments: dict[str, Any]
    ) -> CallToolResult:
        try:
            decision, forwarded, is_tried = await run_sync(self._decide, caller, name, arguments)
        except NotUnderstood as error:
            return refusal(f"Nothing was written. {error}")
        except ExplainedError as error:
            return refusal(f"Nothing was written, since the write could not be tried. {error}")
        if decision.is_error:
            return refusal(decision.message, decision.claims)
        if not is_tried:
            return await link.write(name, forwarded)
        answer, trouble, outcome = await _forward(link, name, forwarded)
        new_urn = answer.get("urn") if name == "save_document" and "urn" not in forwarded else None
        confirm = partial(self._guard.confirm, new_urn=new_urn, outcome=outcome)
        try:
            decision = await run_sync(confirm, decision)
        except ExplainedError as error:
            return refusal(
                "The write was sent, and could not be read back. "
                f"Read the entity before you send it again. {error}"
            )
        # What was read back is committed, even if upstream's answer was lost.
        is_stored = all(each["status"] is not None for each in decision.claims)
        if decision.is_error or (trouble and not is_stored):
            return refusal(f"{decision.message}\n{trouble or _RESEND}", decision.claims)
        answer |= {"success": True, "message": decision.message, "claims": decision.claims}
        return CallToolResult(content=[TextContent(text=_text(answer))], structured_content=answer)

    def _decide(
        self, caller: Caller, name: str, arguments: dict[str, Any]
    ) -> tuple[GuardAnswer, dict[str, Any], bool]:
        """The decision, the arguments to forward, and whether there was a trial."""
        try:
            if name not in WRITE_TOOLS:
                return self._guard.hold_unknown(caller, name, _text(arguments)), arguments, False
            call = parse_call(name, arguments)
            requests = call.requests(self._pipeline.catalog)
            decision = self._guard.decide(replace(caller, cites=call.cites or ()), requests)
            whole = {"operation": "replace", "description": decision.whole_text}
            return decision, call.forwarded() | (whole if decision.whole_text else {}), True
        except (NotUnderstood, OverLimit) as error:
            if not self._pipeline.config.dry_run:
                raise
            logger.warning("A dry run forwards a call that would be refused. %s", error)
            untried = {key: value for key, value in arguments.items() if key != "cites"}
            return GuardAnswer(False, ""), untried, False


class _Forwarded(NamedTuple):
    answer: dict[str, Any]
    trouble: str = ""
    outcome: ForwardOutcome = "done"


async def _forward(link: UpstreamLink, name: str, arguments: dict[str, Any]) -> _Forwarded:
    try:
        result = await link.write(name, arguments)
    except (MCPError, UpstreamLost) as error:
        return _Forwarded({}, f"{error} The write was sent once, and not again.", "unanswered")
    said = " ".join(each.text for each in result.content if each.type == "text")
    answer = result.structured_content or _json(said)
    answer = answer if isinstance(answer, dict) else {}
    if result.is_error or answer.get("success") is False:
        message = shortened(answer.get("message") or said, 1_000)
        return _Forwarded({}, f"DataHub's MCP server said: {message}", "failed")
    return _Forwarded(answer)


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return None


def _text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
