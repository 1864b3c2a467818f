"""The features that the console was given, and what it keeps of each between requests."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from datahub_freshness_action.claims.api import open_ledger
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.console.renewing import Renewed
from datahub_freshness_action.freshness.api import open_monitors
from datahub_freshness_action.trust.api import LeaderboardReader, open_leaderboard

if TYPE_CHECKING:
    from datahub_freshness_action.claims.api import LedgerReader
    from datahub_freshness_action.freshness.api import Monitors

OBJECTIVES_PERIOD = timedelta(days=30)
_LONG_REST = 60
"""In seconds, for figures that change slowly."""


class ConsoleSources:
    """What belongs to a feature that it was not given is None."""

    def __init__(
        self,
        monitors: "Monitors | None" = None,
        board: LeaderboardReader | None = None,
        ledger: "LedgerReader | None" = None,
    ) -> None:
        self.monitors, self.board, self.ledger = monitors, board, ledger
        self.overview = Renewed(monitors.overview, "The catalog") if monitors else None
        self.objectives = (
            Renewed(partial(monitors.objectives, OBJECTIVES_PERIOD), "The history", _LONG_REST)
            if monitors
            else None
        )
        self.league = Renewed(board.league, "The history") if board else None
        self.claims = Renewed(ledger.summary, "The ledger") if ledger else None
        self.index = Renewed(ledger.index, "The ledger", _LONG_REST) if ledger else None

        first = monitors or board or ledger
        assert first is not None
        self.web_address = first.web_address
        datahubs = [*(monitors.datahubs if monitors else ())]
        datahubs += [each.datahub for each in (board, ledger) if each]
        self.datahub = datahubs[0]
        # A user of one DataHub must not see, or change, what belongs to another.
        if len({each.server for each in datahubs}) > 1:
            raise ExplainedError(
                "The files differ in `datahub.server`. Serve one console for each DataHub."
            )

    @property
    def links(self) -> dict[str, str]:
        """Paths by their labels. The first page is served at the root too."""
        pages = [
            ("Now", "./", self.monitors),
            ("Datasets", "datasets", self.monitors),
            ("Teams", "teams" if self.monitors else "./", self.monitors or self.board),
            ("Scoring rules", "model", self.board),
            ("Claims", "claims" if self.monitors or self.board else "./", self.ledger),
        ]
        return {label: path for label, path, source in pages if source}

    def renew(self) -> None:
        kept: list[Renewed[Any] | None]
        kept = [self.overview, self.objectives, self.league, self.claims, self.index]
        for each in filter(None, kept):
            each.renew()


@contextmanager
def open_sources(paths: Mapping[str, Sequence[Path]]) -> Iterator[ConsoleSources]:
    """The pipeline files are by `action.type`."""
    for kind in ("trust", "claims"):
        if len(paths.get(kind, ())) > 1:
            raise ExplainedError(f"One console shows one {kind} pipeline. Give one such file.")
    freshness, trust, claims = (paths.get(kind) for kind in ("freshness", "trust", "claims"))
    with ExitStack() as resources:
        yield ConsoleSources(
            resources.enter_context(open_monitors(freshness)) if freshness else None,
            resources.enter_context(open_leaderboard(trust[0])) if trust else None,
            resources.enter_context(open_ledger(claims[0])) if claims else None,
        )
