"""CockroachDB speaks PostgreSQL's protocol and SQL, but has little of its system catalog."""

from collections.abc import Sequence
from typing import ClassVar

from datahub_freshness_action.databases.engines.base import Engine
from datahub_freshness_action.databases.engines.postgres import Postgres
from datahub_freshness_action.databases.schema import Kind, Table


class Cockroach(Postgres):
    schemes = ("postgresql", "postgres", "cockroachdb")
    replica_sql = None
    tables_sql = None
    counts_writes = hides_materialization = False
    own_settings = ""
    tells_of_hidden_rows = True
    explain = "EXPLAIN (VERBOSE)"
    policy_in_plan = r"^\W*policies: (?!exempt for role)"
    kinds: ClassVar = {
        Kind.INSTANT: "timestamp with time zone",
        Kind.ZONELESS: "timestamp without time zone",
        Kind.DATE: "date",
        Kind.NUMBER: "integer|bigint|double precision|numeric",
        Kind.TEXT: "text|character( varying)?",
    }
    columns_sql = Engine.columns_sql

    def views_sql(self, tables: Sequence[Table]) -> str:
        return (
            "SELECT table_schema, table_name, coalesce(view_definition, ''), "
            "table_schema = 'public' FROM information_schema.views "
            f"WHERE table_name IN ({self.name_literals(tables)})"
        )


ENGINE = Cockroach()
