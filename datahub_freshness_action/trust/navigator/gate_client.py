"""The gate, as any other MCP client sees it."""

import logging
import os
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any

import anyio
import httpx2
from anyio.from_thread import BlockingPortal
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult, TextContent

from datahub_freshness_action.common.errors import ExplainedError, cause_of
from datahub_freshness_action.common.urns import could_be_stored
from datahub_freshness_action.trust.navigator.steps import (
    Candidate,
    DatasetDetails,
    LookedElsewhere,
    RefusalReason,
    Searched,
)

# A gate that measures waits for each database's own timeouts first.
_CALL_SECONDS = 300
_START_SECONDS = 60
_MOST_ALTERNATIVES = 8
_NO_URN = RefusalReason(code="not_found", text="That is not a dataset's URN.")


class GateClient:
    def __init__(self, portal: BlockingPortal, client: Client) -> None:
        self._portal = portal
        self._client = client

    def search(self, words: str) -> Searched:
        found = self._ask("find_datasets", query=words)
        return Searched.model_validate(found | {"query": words, "candidates": found["matches"]})

    def alternatives(self, urn: str) -> LookedElsewhere:
        found = self._ask("find_alternatives", urn=urn)
        best = found["alternatives"][:_MOST_ALTERNATIVES]
        return LookedElsewhere.model_validate(found | {"candidates": best})

    def describe(self, urn: str) -> DatasetDetails:
        return DatasetDetails.model_validate(self._ask("describe_dataset", urn=urn))

    def ruling(self, urn: str) -> Candidate:
        # The gate's error for a malformed URN could not be told from its error for an outage.
        if not could_be_stored(urn):
            return Candidate(urn=urn, allowed=False, reasons=[_NO_URN])
        ruling = self._ask("is_trustworthy", urn=urn)
        return Candidate.model_validate(ruling | {"state": ruling["freshness"]["state"]})

    def record_refusal(self, urn: str, task: str, reason: str) -> tuple[str, str]:
        """The outcome, and the incident's URN."""
        refusal = self._ask("record_refusal", urn=urn, task=task, reason=reason)
        return refusal["outcome"], refusal["incident"]

    def _ask(self, tool: str, **arguments: str) -> dict[str, Any]:
        async def call() -> CallToolResult:
            with anyio.fail_after(_CALL_SECONDS):
                return await self._client.call_tool(tool, arguments)

        try:
            result = self._portal.call(call)
        except Exception as error:
            raise ExplainedError(f"The gate did not reply: {cause_of(error)}. Try again.") from None
        if result.is_error or result.structured_content is None:
            said = " ".join(each.text for each in result.content if isinstance(each, TextContent))
            raise ExplainedError(said.removeprefix(f"Error executing tool {tool}: "))
        return dict(result.structured_content)


@contextmanager
def own_gate(portal: BlockingPortal, trust_file: Path) -> Iterator[GateClient]:
    """Starts `trust mcp`. It shares our environment, which its files read, and standard error."""
    command = ["-P", "-m", "datahub_freshness_action", "trust", "mcp", "-c", str(trust_file)]
    server = StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))
    with _opened(portal, Client(server), lambda: "Its own message, if any, is above.") as gate:
        yield gate


@contextmanager
def shared_gate(portal: BlockingPortal, url: str, token: str) -> Iterator[GateClient]:
    # The client logs tracebacks for errors that it raises too, and raises them with no status.
    logging.getLogger("mcp.client.streamable_http").setLevel(logging.CRITICAL)
    last_status: int | None = None

    async def note_status(response: httpx2.Response) -> None:
        nonlocal last_status
        last_status = response.status_code

    @asynccontextmanager
    async def connect() -> AsyncIterator[Client]:
        async with (
            httpx2.AsyncClient(
                headers={"Authorization": f"Bearer {token}"},
                timeout=httpx2.Timeout(_CALL_SECONDS, connect=_START_SECONDS),
                event_hooks={"response": [note_status]},
            ) as http,
            Client(streamable_http_client(url, http_client=http)) as client,
        ):
            yield client

    with _opened(portal, connect(), lambda: _advice(last_status)) as gate:
        yield gate


def _advice(status: int | None) -> str:
    if status is None:
        return "Check that it is running, and that --gate is its URL."
    if status == HTTPStatus.UNAUTHORIZED:
        return "It answered 401. Check that DataHub accepts `datahub.token`."
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return f"It answered {status}, so it or its DataHub may be down. Try again."
    return f"It answered {status}. Check that --gate is the gate's URL, which ends in /mcp."


@contextmanager
def _opened(
    portal: BlockingPortal, client: AbstractAsyncContextManager[Client], advice: Callable[[], str]
) -> Iterator[GateClient]:
    connection = portal.wrap_async_context_manager(client)
    try:
        opened = connection.__enter__()
    except Exception as error:
        cause = cause_of(error)
        raise ExplainedError(f"The gate could not be opened: {cause}. {advice()}") from None
    try:
        yield GateClient(portal, opened)
    finally:
        # Told of our own error, the client's task groups would wrap it. A connection that was
        # lost is raised again here, after the call that met it has said so.
        with suppress(Exception):
            connection.__exit__(None, None, None)
