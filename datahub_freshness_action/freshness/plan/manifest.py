"""dbt's `loaded_at_field`, which its manifest holds and the catalog never gets."""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from datahub_freshness_action.common.errors import Unavailable
from datahub_freshness_action.common.limits import MIB, TooLarge, read_up_to
from datahub_freshness_action.common.text import listed, quoted

logger = logging.getLogger(__name__)

LARGEST_MANIFEST = 1024 * MIB

_NAME = r'(?P<name>[^\W\d][\w$\u0300-\u036f]*|"(?:[^"]|"")+"|`[^`]+`|\[[^\]]+\])'
_TIME_TYPE = r"(?:timestamp\w*|datetime\w*|date)(?:\(\d\))?(?:\s+with(?:out)?\s+time\s+zone)?"
_PLAIN_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{_NAME}(?:\s*::\s*{_TIME_TYPE})?",
        rf"cast\s*\(\s*{_NAME}\s+as\s+{_TIME_TYPE}\s*\)",
    )
]
_THIS = re.compile(r"{{\s*this\s*}}")
_KEYS = ("loaded_at_field", "loaded_at_query")
_NEXT_STEP = "Give the target/manifest.json that `dbt parse` writes."


class _Part(BaseModel):
    # Most pipelines have no manifest, and building these would slow the start of every scan.
    model_config = ConfigDict(defer_build=True)


class _Freshness(_Part):
    filter: str | None = None


class _Loading(_Part):
    loaded_at_field: str | None = None
    loaded_at_query: str | None = None
    freshness: _Freshness | None = None


class _Table(_Loading):
    database: str | None = None
    schema_name: str = Field(alias="schema")
    identifier: str = Field(validation_alias=AliasChoices("identifier", "alias"))
    relation_name: str | None = None
    config: _Loading | None = None


class _Document(_Part):
    sources: dict[str, _Table | None]
    nodes: dict[str, _Table | None] = {}


class LoadedAt(NamedTuple):
    """What dbt says of a table. Only a column is used, since SQL comes from the config alone."""

    column: str | None = None
    remark: str = ""
    keys: tuple[tuple[str, str], ...] = ()
    """Those of a rule that would do what the remark names."""


class Manifest:
    def __init__(self, tables: Iterable[_Table] = ()) -> None:
        self._by_name: dict[str, dict[LoadedAt, None]] = defaultdict(dict)
        for table in tables:
            # An engine without schemas has dbt name the database twice, or not at all.
            parts = [table.database, table.schema_name, table.identifier]
            spellings = [parts, parts[1:]] if table.database == table.schema_name else [parts]
            if loaded_at := _loaded_at(table):
                for spelling in spellings:
                    name = ".".join(part.strip('"` ') for part in spelling if part)
                    self._by_name[name.casefold()][loaded_at] = None

    def __len__(self) -> int:
        return len(self._by_name)

    def loaded_at(self, dataset_name: str) -> LoadedAt | None:
        """The name in a URN may start with a platform instance, which dbt does not know."""
        parts = dataset_name.casefold().split(".") if self._by_name else []
        endings = (".".join(parts[start:]) for start in range(len(parts)))
        said = next((self._by_name[each] for each in endings if each in self._by_name), {})
        if len(columns := {each.column or "an expression" for each in said}) > 1:
            names = listed(map(quoted, sorted(columns)))
            return LoadedAt(remark=f"dbt's sources disagree on its loaded_at_field: {names}.")
        return next(iter(said), None)


class ManifestFile:
    """The last good content of a file that dbt replaces at every run."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._manifest = None if path else Manifest()
        self._version: object = None

    def current(self) -> Manifest:
        """Raises `ManifestUnreadable` if the file has never been read."""
        if self._manifest is None:
            self.refresh()
        assert self._manifest is not None
        return self._manifest

    def refresh(self) -> Manifest | None:
        """Reads the file if it has changed, and then returns the content that it had before."""
        if self.path is None:
            return None
        version, before = _version_of(self.path), self._manifest
        if before is not None and version == self._version:
            return None
        self._version = version
        try:
            document = _read(self.path)
        except ManifestUnreadable as error:
            if before is None:
                raise
            logger.warning("%s Until then its last content is used.", error)
            return None
        tables = (*document.sources.values(), *document.nodes.values())
        self._manifest = Manifest(filter(None, tables))
        return before


class ManifestUnreadable(Unavailable):
    """Without it, tables would be judged by other columns."""

    dependency = "dbt's manifest"


def _version_of(path: Path) -> object:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns


def _loaded_at(table: _Table) -> LoadedAt | None:
    places = [table, table.config or _Loading()]
    field = next(filter(None, (each.loaded_at_field for each in places)), "").strip()
    query = next(filter(None, (each.loaded_at_query for each in places)), "").strip()
    condition = next(
        filter(None, (each.freshness and each.freshness.filter for each in places)), ""
    )
    relation = table.relation_name or f"{table.schema_name}.{table.identifier}"
    if query:
        sql = _THIS.sub(lambda _: relation, query)
        return LoadedAt(None, "dbt has a loaded_at_query for it.", (("query", sql),))
    if column := _column_in(field):
        if not condition:
            return LoadedAt(column)
        return LoadedAt(column, "dbt's freshness has a filter.", (("filter", condition),))
    if not field:
        return None
    sql = f"SELECT max({field}) FROM {relation}" + (f" WHERE {condition}" if condition else "")
    return LoadedAt(None, "dbt's loaded_at_field is an expression.", (("query", sql),))


def _column_in(field: str) -> str | None:
    for form in _PLAIN_FORMS:
        if match := form.fullmatch(field):
            name = match["name"]
            return name[1:-1].replace('""', '"') if name[0] in '"`[' else name
    return None


def _only_loaded_tables(block: dict[str, Any]) -> dict[str, Any] | None:
    """Tests, macros and plain models are most of a manifest, so each is dropped as it is read."""
    if "resource_type" not in block or block["resource_type"] == "source":
        return block
    places = (block, block.get("config"))
    said = (each.get(key) for each in places if isinstance(each, dict) for key in _KEYS)
    return block if any(said) and block["resource_type"] in ("model", "snapshot") else None


def _read(path: Path) -> _Document:
    try:
        return _Document.model_validate(
            json.loads(read_up_to(path, LARGEST_MANIFEST), object_hook=_only_loaded_tables)
        )
    except TooLarge as error:
        problem = str(error)
    except MemoryError:
        problem = "does not fit this machine's memory"
    except OSError as error:
        problem = f"cannot be read ({error.strerror})"
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the top level"
        fault = "missing" if first["type"] == "missing" else "of the wrong type"
        problem = f"is not a dbt manifest: {where} is {fault}"
    except json.JSONDecodeError as error:
        problem = f"is not valid JSON at line {error.lineno}"
    except (ValueError, RecursionError):
        problem = "is not JSON text in UTF-8"
    raise ManifestUnreadable(f"{path} {problem}. {_NEXT_STEP}")
