"""What PostgreSQL's system catalog says of columns and views.

The lookup of columns calls nothing that locks a table, such as `pg_get_viewdef` or `pg_get_expr`,
or one table's load would hold up every other. It matches the stored syntax trees instead.
"""

from datahub_freshness_action.databases.schema import Trait

_RELATIONS = "pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace"
_SELECTABLE = "c.relkind IN ('r', 'p', 'v', 'm', 'f')"
TABLES_SQL = f"SELECT n.nspname, c.relname FROM {_RELATIONS} WHERE {_SELECTABLE}"

_OUR_ROLE = "(SELECT oid FROM pg_catalog.pg_roles WHERE rolname = current_user)"
# The table or view `c` and all that it reads, each with the role whose row policies apply.
_USED = f"""
    WITH RECURSIVE used(relation, reader) AS (
        SELECT c.oid, {_OUR_ROLE}
        UNION
        SELECT below.* FROM used, LATERAL (
            SELECT d.refobjid,
                CASE WHEN v.reloptions::text ~* 'security_invoker=(t|on|y|1)'
                THEN {_OUR_ROLE} ELSE v.relowner END
            FROM pg_catalog.pg_class v
            JOIN pg_catalog.pg_rewrite r ON r.ev_class = v.oid
            JOIN pg_catalog.pg_depend d
                ON d.classid = r.tableoid AND d.objid = r.oid AND d.refclassid = v.tableoid
            WHERE v.oid = used.relation AND v.relkind = 'v' AND d.refobjid <> v.oid OFFSET 0
        ) below
    )"""
# `current_date` and its like, a cast of text such as 'now', a user's own function, or one of
# `timeofday`, `now` and the three `_timestamp`s. The ids of built-in functions never change.
# A foreign table may be such a view on its own server.
_MAY_READ_THE_CLOCK = """t.relkind = 'f' OR t.relkind = 'v' AND EXISTS (
    SELECT FROM pg_catalog.pg_rewrite WHERE ev_class = t.oid AND ev_action::text
    ~ 'SQLVALUEFUNCTION|COERCEVIAIO|:funcid ([0-9]{5,}|274|1299|264[789]) ' OFFSET 0)"""
# It has a condition, and `current_user` or its like, `current_setting` or `pg_has_role`.
_MAY_PICK_BY_READER = """t.relkind = 'v' AND EXISTS (
    SELECT FROM pg_catalog.pg_rewrite WHERE ev_class = t.oid
    AND ev_action::text ~ ':(quals|havingQual) [{]' AND ev_action::text
    ~ 'SQLVALUEFUNCTION :op (9|1[012]) |:funcid (710|74[56]|2077|3294|270[5-9]|2710) ' OFFSET 0)"""
_IS_TRUE = "coalesce(polqual::text LIKE '{CONST %:constvalue 1 [ 1 %', NOT polpermissive)"
_MAY_HIDE_ROWS = f"""t.relrowsecurity
    AND (SELECT NOT (rolsuper OR rolbypassrls) FROM pg_catalog.pg_roles WHERE oid = reader)
    AND (t.relforcerowsecurity OR NOT pg_has_role(reader, t.relowner, 'USAGE'))
    AND (
        SELECT bool_or(polpermissive AND {_IS_TRUE}) AND bool_and(polpermissive OR {_IS_TRUE})
        FROM pg_catalog.pg_policy WHERE polrelid = t.oid AND polcmd IN ('r', '*') AND EXISTS (
            SELECT FROM unnest(polroles) AS r WHERE r = 0 OR pg_has_role(reader, r, 'USAGE'))
    ) IS NOT TRUE"""
_TRAITS_OF_TABLE = f"""{Trait.ON_REPLICA:d} * pg_is_in_recovery()::int
    + {Trait.PARTITION:d} * c.relispartition::int
    + {Trait.MATERIALIZED:d} * (c.relkind = 'm')::int
    + {Trait.VIEW:d} * (c.relkind = 'v')::int
    + CASE WHEN c.relkind IN ('v', 'f') OR c.relrowsecurity THEN ({_USED}
        SELECT bit_or((
            SELECT {Trait.COMPUTED:d} * ({_MAY_READ_THE_CLOCK})::int
                + {Trait.ROW_POLICY:d} * ({_MAY_HIDE_ROWS} OR {_MAY_PICK_BY_READER})::int
            FROM pg_catalog.pg_class t WHERE t.oid = relation
        )) FROM used
    ) ELSE 0 END"""
# Options 1 and 2 are DESC NULLS LAST, and ASC NULLS FIRST. 403 is the id of B-trees.
_TRAITS_OF_COLUMN = f"""CASE WHEN c.relhasindex THEN (
    SELECT coalesce(bit_or({Trait.NULLS_LAST:d} * (indoption[0] IN (1, 2))::int
        + {Trait.INDEXED:d} * (indisvalid AND indpred IS NULL AND 403 = (
            SELECT relam FROM pg_catalog.pg_class WHERE oid = indexrelid))::int), 0)
    FROM pg_catalog.pg_index WHERE indrelid = c.oid AND indkey[0] = a.attnum
) ELSE 0 END"""


def columns_sql(schemas: str, names: str) -> str:
    # Unlike `information_schema`, this shows what we may not read, so `denied` is told apart.
    # OFFSET has the traits worked out once for each table, and the inner ORDER BY keeps the
    # planner from reading the columns of every table there is.
    return f"""
        SELECT c.nspname, c.relname, a.attname, a.typoutput::text, c.traits + {_TRAITS_OF_COLUMN}
        FROM (
            SELECT c.oid, n.nspname, c.relname, c.relhasindex, {_TRAITS_OF_TABLE} AS traits
            FROM {_RELATIONS}
            WHERE n.nspname IN ({schemas}) AND c.relname IN ({names}) AND {_SELECTABLE} OFFSET 0
        ) c, LATERAL (
            SELECT attnum, attname, typoutput
            FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type t ON t.oid = atttypid
            WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum
        ) a ORDER BY a.attnum"""


_NOW = "(now *[(]|(current_|local|clock_|statement_|transaction_)timestamp)"
_CLOCK = f"({_NOW}|current_date)"
# A text in quotes is matched so that it can be put back, whatever it holds.
_ASIDES = "(''[^'']*'')|/[*][^*]*[*]/|--[^\n]*|[[:<:]]raise[[:>:]][^;]*"
_BODY = rf"regexp_replace(pg_get_functiondef(oid), '{_ASIDES}', E'\\1', 'gi')"
_RESULT = "[[:<:]](?:return|select)[[:space:]]+([^;$]+)"


def views_sql(names: str) -> str:
    """Stored tables are listed too, since one may hide a view of another schema. A user's own
    function is listed as a view of the first thing that it selects or returns, and of the clock
    if it puts that in a variable. One that may return the clock otherwise is listed as hidden."""
    return f"""
        SELECT n.nspname::text, c.relname::text,
            CASE c.relkind WHEN 'v' THEN pg_get_viewdef(c.oid) WHEN 'f' THEN '' END,
            pg_table_is_visible(c.oid)
        FROM {_RELATIONS} WHERE c.relname IN ({names}) AND {_SELECTABLE}
        UNION ALL
        SELECT NULL, proname || '()', CASE
            WHEN prosrc ~* ':= *({_NOW})' THEN 'SELECT now() UNION ALL SELECT ' || first_result
            WHEN first_result !~* '^{_CLOCK}' AND (
                body ~* '{_RESULT};.*{_CLOCK}' OR prosrc ~* '(:=|default) *{_CLOCK}') THEN ''
            ELSE 'SELECT ' || first_result END, true
        FROM pg_catalog.pg_proc,
            LATERAL (SELECT {_BODY}) b(body),
            LATERAL (SELECT substring(body FROM '(?i){_RESULT}')) f(first_result)
        WHERE oid >= 16384 AND prokind = 'f' AND proname || '()' IN ({names})"""


def write_count_sql(schema: str, name: str) -> str:
    """With its partitions. NULL for a view, on a standby, or where nothing is counted."""
    return f"""
        SELECT concat_ws(' ', (
            WITH RECURSIVE tree(relation) AS (
                SELECT c.oid UNION
                SELECT inhrelid FROM tree, pg_catalog.pg_inherits WHERE inhparent = relation
            )
            SELECT sum(pg_stat_get_tuples_inserted(relation) + pg_stat_get_tuples_updated(relation))
            FROM tree
        ), c.oid, coalesce(extract(epoch FROM pg_stat_get_db_stat_reset_time((
            SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database()))), 0))
        FROM {_RELATIONS}
        WHERE n.nspname = {schema} AND c.relname = {name} AND c.relkind IN ('r', 'p', 'm')
            AND current_setting('track_counts')::bool AND NOT pg_is_in_recovery()"""
