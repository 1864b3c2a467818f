"""A walk over every dataset in the catalog, a few at a time, that knows how far it got."""

from datahub_freshness_action.catalog.client import Catalog
from datahub_freshness_action.catalog.errors import CatalogRefused
from datahub_freshness_action.catalog.read.aspects import sibling_datasets
from datahub_freshness_action.catalog.read.search import not_listed
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.globs import Selector
from datahub_freshness_action.common.text import listed, quoted
from datahub_freshness_action.common.urns import is_dbt, parse_dataset_urn

_PAGE_SIZE = 5_000
# DataHub's answer does not tell an expired cursor from a passing failure of its index.
_REFUSALS_OF_ONE_CURSOR = 3


class Walk:
    """After an error it goes on from its place. It never gives a URN twice."""

    def __init__(self, catalog: Catalog) -> None:
        self._connection = catalog.connection
        self._capitalised = catalog.spellings.in_catalog
        self._cursor: str | None = None
        self._refusals = 0
        self._has_more = True
        self._seen: set[str] = set()
        self._waiting: list[str] = []
        self._declared = 0

    @property
    def walked(self) -> int:
        return len(self._seen)

    @property
    def total(self) -> int:
        """The index caps its count at 10,000, so more can be walked than it declares."""
        return max(self._declared, self.walked)

    @property
    def is_listed(self) -> bool:
        return not self._has_more

    def unseen(self, urns: set[str]) -> set[str]:
        return urns - self._seen

    def peek(self, limit: int) -> list[str]:
        """The next URNs, until they are taken. Empty only at the end."""
        while not self._waiting and self._has_more:
            self.list_next_page()
        return self._waiting[:limit]

    def take(self, limit: int) -> list[str]:
        taken = self.peek(limit)
        del self._waiting[:limit]
        return taken

    def list_next_page(self) -> None:
        body = {"entities": ["dataset"], "aspects": ["datasetKey"]}
        params = {"count": _PAGE_SIZE, "skipCache": "true", "scrollId": self._cursor}
        try:
            page = self._connection.post("/openapi/v3/entity/scroll", body, params)
        except CatalogRefused as refusal:
            self._refusals += 1
            if self._refusals >= _REFUSALS_OF_ONE_CURSOR:
                self._cursor = None
            raise not_listed("dataset", refusal) from None
        self._cursor, self._refusals = page.get("scrollId"), 0
        # A short or empty page is not the end. Only a missing cursor is.
        self._has_more = bool(self._cursor)
        self._declared = max(self._declared, int(page.get("totalCount") or 0))
        urns = dict.fromkeys(entity["urn"] for entity in page.get("entities") or ())
        new = [urn for urn in urns if urn not in self._seen]
        self._waiting += new
        self._seen.update(new)
        self._capitalised.note(new)
        self._capitalised.is_complete |= self.is_listed


def dataset_named(name: str, catalog: Catalog, *, command: str) -> str:
    """The reports of `command` print short names, so one will do where it fits a single dataset."""
    if parse_dataset_urn(name):
        return name
    walk, selector, fitting = Walk(catalog), Selector([name]), list[str]()
    while page := walk.take(_PAGE_SIZE):
        fitting += filter(selector.fits, page)
    if len(fitting) > 1:
        fitting = _without_dbt_siblings(fitting, catalog)
    if len(fitting) == 1:
        return fitting[0]
    problem = f"fits {listed(sorted(fitting), limit=3)}" if fitting else "fits no dataset"
    raise ExplainedError(
        f"{quoted(name)} {problem}. Give one dataset's URN, or its name as `{command}` prints it."
    )


def _without_dbt_siblings(urns: list[str], catalog: Catalog) -> list[str]:
    """A dbt node has its table's name, and the two are one dataset. Either may name the other."""
    tables = [urn for urn in urns if not is_dbt(urn)]
    if len(tables) != 1:
        return tables or urns
    entities = catalog.reader.read(urns, {"dataset": {"siblings": ["siblings"]}})
    named = {urn: sibling_datasets(each.aspect("siblings")) for urn, each in entities.items()}
    [table] = tables
    return [table, *(u for u in urns if is_dbt(u) and not (table in named[u] or u in named[table]))]
