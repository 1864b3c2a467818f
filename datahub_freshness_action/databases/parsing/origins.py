"""Where the values of one column of a query come from. Pure decisions, on sqlglot's syntax tree.

Only values are followed. A clock in a condition chooses among stored rows, and moves none of them.
The exception is a calendar, which has a row for each day whether or not data came.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from datahub_freshness_action.databases.schema import Table

# A function's name, or that of sqlglot's class for it, in lower case and without underscores.
_CLOCK = re.compile(
    r"(get)?(current|utc|local|sys|currentlocal|sysutc|clock|statement|transaction)"
    r"(date|time|timestamp|datetime)(offset|ltz)?"
    r"|now(64)?|nowinblock(64)?|today|yesterday|timeofday|curdate|getdate"
)
_CLOCK_WITHOUT_ARGUMENTS = {"date", "datetime", "julianday", "unixepoch", "unixtimestamp"}
_CALENDAR = re.compile(
    r"(dim?|d|ref|utils?|all)_?(date|day|calendar)s?|(date|day|calendar)s?(_dim(ension)?)?"
    r"|\w*(date|day|time)_spine\w*"
)
_CLOCK_TEXTS = {"now", "today", "yesterday"}
_CONDITIONS = (exp.Predicate, exp.Where, exp.Order)
_CHOICES = (exp.Case, exp.If, exp.Coalesce, exp.Nullif, exp.Least, exp.Greatest)
_COLUMN = exp.Placeholder()
_PRESENT = (exp.CurrentTimestamp, exp.Literal)
_PASS_VALUES_ON = (exp.Alias, exp.AggFunc, exp.Window, exp.Filter, *_CHOICES)
_DIFFERENCES = (exp.Sub, exp.DateDiff, exp.TimestampDiff)

Node = Any
Ctes = Mapping[str, Node]
Output = str | int
"""A column's name in lower case, or its position."""


class Origin(NamedTuple):
    table: Table | None
    """None for the database's clock. A function is a table whose name ends in `()`."""
    column: Output = 0
    is_certain: bool = True
    """False where the data decides, as in `coalesce(loaded_at, now())`."""
    formula: Node = None
    """What is made of its value, such as `current_date - 1`. A `?` stands for a column."""

    def inside(self, outer: Node) -> "Origin":
        """As it is seen through the formula of a view that reads this query."""
        if outer is None or self.formula is None:
            return self
        filled = outer.transform(lambda node: self.formula.copy() if node == _COLUMN else node)
        return self._replace(formula=filled)

    def altered_clock_sql(self, language: str) -> str | None:
        """None if the clock gives the present time."""
        return None if isinstance(self.formula, _PRESENT) else self.formula.sql(language)


@lru_cache(maxsize=10_000)
def origins(sql: str, language: str, column: Output) -> frozenset[Origin] | None:
    """Of a query or a `CREATE VIEW`. None if it cannot be parsed."""
    try:
        tree: Node = sqlglot.parse_one(sql, language)
        if isinstance(tree, exp.Create):
            names = tree.this.expressions if isinstance(tree.this, exp.Schema) else []
            tree, column = tree.expression, _position(column, [each.name for each in names])
        is_query = isinstance(tree, exp.Query | exp.Values)
        return frozenset(_of_output(tree, column, {})) if is_query else None
    except (SqlglotError, RecursionError):
        return None


def _of_output(query: Node, column: Output, ctes: Ctes) -> Iterator[Origin]:
    if isinstance(query, exp.Query):
        ctes = {**ctes, **{cte.alias.lower(): cte for cte in query.ctes}}
    if isinstance(query, exp.Subquery | exp.Lateral):
        yield from _of_output(query.this, column, ctes)
    elif isinstance(query, exp.SetOperation):
        position = _position(column, [each.alias_or_name for each in query.selects])
        yield from _of_output(query.left, column, ctes)
        if isinstance(query, exp.Union):
            yield from _of_output(query.right, position, ctes)
    elif isinstance(query, exp.Values) and isinstance(column, int):
        for row in query.expressions:
            for cell in row.expressions[column : column + 1]:
                yield from _of_value(cell, None, ctes)
    elif isinstance(query, exp.Select):
        yield from _of_select(query, column, ctes)


def _of_select(select: Node, column: Output, ctes: Ctes) -> Iterator[Origin]:
    position = _position(column, [each.alias_or_name for each in select.selects])
    named = select.selects[position : position + 1] if isinstance(position, int) else []
    if named and not named[0].is_star:
        yield from _of_value(named[0], select, ctes)
        return
    for star in (each for each in select.selects if each.is_star):
        options = star.find(exp.Star).args
        altered = [*(options.get("replace") or ()), *(options.get("rename") or ())]
        if value := next((each for each in altered if each.alias.lower() == column), None):
            yield from _of_value(value, select, ctes)
        else:
            yield from _of_column(star.text("table"), column, select, ctes)


def _of_value(value: Node, select: Node, ctes: Ctes) -> Iterator[Origin]:
    if _is_clock(value):
        yield Origin(None, formula=value)
    elif isinstance(value, exp.Column):
        yield from _of_column(value.table, value.name.lower(), select, ctes)
        for earlier in _aliased_before(value, select):
            yield from (e._replace(is_certain=False) for e in _clocks_in(earlier))
    elif isinstance(value, exp.Query):
        yield from _of_output(value, 0, ctes)
    elif not (isinstance(value, _CONDITIONS) or _is_zone_offset(value)):
        if isinstance(value, exp.Anonymous):
            yield Origin(Table(None, f"{value.name}()"), is_certain=False)
        # In SQLite, `max` and `min` of several values choose among them.
        is_choice = isinstance(value, _CHOICES) or (
            isinstance(value, exp.Max | exp.Min) and value.expressions
        )
        for part in value.iter_expressions():
            if not (isinstance(value, exp.Case | exp.If) and part is value.this):
                for origin in _of_value(part, select, ctes):
                    yield origin._replace(
                        is_certain=origin.is_certain and not is_choice,
                        formula=origin.formula and _around(origin.formula, part, value),
                    )


def _aliased_before(column: Node, select: Node) -> Iterator[Node]:
    """Some engines let a name mean an earlier output, if no source has such a column."""
    for each in select.selects if select and not column.table else ():
        if any(node is column for node in each.walk()):
            return
        if isinstance(each, exp.Alias) and each.alias.lower() == column.name.lower():
            yield each


def _around(formula: Node, part: Node, value: Node) -> Node:
    """The value with the formula in its part's place, if that can be worked out without a row."""
    if isinstance(value, _PASS_VALUES_ON):
        return formula
    whole = value.copy()
    for old, new in zip(value.iter_expressions(), list(whole.iter_expressions()), strict=True):
        if old is part:
            new.replace(formula.copy())
    return formula if whole.find(exp.Column, exp.Query) else whole


def _of_column(qualifier: str, column: Output, select: Node, ctes: Ctes) -> Iterator[Origin]:
    """Without a qualifier every source is tried, and those that lack the column give nothing."""
    for source in _sources(select):
        if qualifier.lower() not in ("", source.alias_or_name.lower()):
            continue
        output = _position(column, source.alias_column_names)
        if not isinstance(source, exp.Table):
            yield from _of_output(source, output, ctes)
        elif isinstance(source.this, exp.Func):
            yield from _of_function(source.this, output, ctes)
        elif not source.db and (cte := ctes.get(source.name.lower())):
            others = {name: each for name, each in ctes.items() if each is not cte}
            yield from _of_output(cte.this, _position(output, cte.alias_column_names), others)
            yield from _end_of_recursion(cte, output)
        else:
            yield Origin(Table(source.db or None, source.name), output, formula=_COLUMN)
            yield from _end_of_calendar(source, column, select)


def _of_function(function: Node, output: Output, ctes: Ctes) -> Iterator[Origin]:
    """Of one that gives rows. A lone column is named after it."""
    if output in (0, "generate_series", "range"):
        yield from _of_value(function, None, ctes)
    elif isinstance(function, exp.Anonymous):
        yield Origin(Table(None, f"{function.name}()"), output, formula=_COLUMN)


def _end_of_recursion(cte: Node, column: Output) -> Iterator[Origin]:
    """A query that adds to its own rows until it reaches the present makes a calendar."""
    step = cte.this.right if isinstance(cte.this, exp.Union) else None
    if [(each.text("db"), each.name) for each in _sources(step)] == [("", cte.alias)]:
        names = dict(enumerate(cte.alias_column_names or cte.this.named_selects))
        yield from _upper_bounds(step, names.get(column, "") if isinstance(column, int) else column)


def _end_of_calendar(source: Node, column: Output, select: Node) -> Iterator[Origin]:
    """Data that is joined to it shows every day, unless a condition keeps only some."""
    if not (_CALENDAR.fullmatch(source.name.lower()) and source is next(_sources(select))):
        return
    sides = {each.side for each in select.find_all(exp.Join)}
    if sides == {"LEFT"} and not select.find(exp.Having, exp.Exists):
        yield from _upper_bounds(select, str(column))


def _upper_bounds(select: Node, column: str) -> Iterator[Origin]:
    """The clocks in conditions such as `day <= current_date`."""
    where = select.args.get("where")
    for bound in where.find_all(exp.LT, exp.LTE, exp.Between) if where else ():
        if column.lower() in (each.name.lower() for each in bound.this.find_all(exp.Column)):
            yield from _clocks_in(bound)


def _clocks_in(value: Node) -> Iterator[Origin]:
    return (Origin(None, formula=each) for each in value.walk() if _is_clock(each))


def _sources(node: Node) -> Iterator[Node]:
    for clause in node.iter_expressions() if node else ():
        if isinstance(clause, exp.From | exp.Join):
            source = clause.this
            # Brackets around joins.
            while isinstance(source, exp.Subquery) and not source.alias:
                yield from _sources(source)
                source = source.this
            yield source
            if not isinstance(source, exp.Select):
                yield from _sources(source)


def _is_clock(value: Node) -> bool:
    if isinstance(value, exp.Literal):
        return value.name.lower() in _CLOCK_TEXTS
    if not isinstance(value, exp.Func):
        return False
    name = (value.name if isinstance(value, exp.Anonymous) else value.key).lower().replace("_", "")
    has_arguments = any(value.iter_expressions())
    return bool(_CLOCK.fullmatch(name)) or (name in _CLOCK_WITHOUT_ARGUMENTS and not has_arguments)


def _is_zone_offset(value: Node) -> bool:
    """Such as `datediff(hour, getutcdate(), getdate())`, in which the clock cancels out."""
    return isinstance(value, _DIFFERENCES) and all(
        side and any(map(_is_clock, side.walk())) for side in (value.this, value.expression)
    )


def _position(column: Output, names: list[str]) -> Output:
    """The column's position among the names, if it is one of them."""
    folded = [name.lower() for name in names]
    return folded.index(column) if isinstance(column, str) and column in folded else column
