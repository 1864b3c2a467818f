"""DuckDB's catalog lists a view's columns as they were when the view was created."""

from collections.abc import Collection, Container

from datahub_freshness_action.databases.errors import QueryError
from datahub_freshness_action.databases.isolation import or_error
from datahub_freshness_action.databases.lookup import Lookup, Tables
from datahub_freshness_action.databases.schema import Column, Found, Trait


class DescribingLookup(Lookup):
    def tables(self, names: Collection[str], optional: Container[str] = ()) -> Tables:
        listed = super().tables(names, optional)
        return listed | {
            name: self._as_it_is_now(each)
            for name, each in listed.items()
            if isinstance(each, Found) and each.has(Trait.COMPUTED)
        }

    def _as_it_is_now(self, view: Found) -> Found:
        """A broken view is left to fail when it is read."""
        sql = f"DESCRIBE SELECT * FROM {self._session.quote(*view.table)}"
        if isinstance(rows := or_error(self._session.fetch, sql, self._session.limits), QueryError):
            return view
        kind_of = self._engine.kind_of
        columns = [Column(name, kind_of(kind), Trait.COMPUTED, kind) for name, kind, *_ in rows]
        return view._replace(columns=columns)
