"""How sentences and the catalog spell the names of tables and columns."""

import re

from datahub_freshness_action.claims.decide.refuting.evidence import TableSchema

_ANNOTATION = re.compile(r"\[[^\[\]]*=[^\[\]]*\]\.?")
_LAYER = re.compile(r"^(dim|fct|fact|stg|raw|src|tbl)_+")


def column_name(field_path: str) -> str:
    """`[version=2.0].[type=struct].[type=string].status` is `status`."""
    is_annotated = field_path.startswith("[version=")
    return _ANNOTATION.sub("", field_path).rstrip(".") if is_annotated else field_path


def plain_name(said: str) -> str:
    return "_".join(re.sub(r"[`\"\[\]]", "", said).lower().split())


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def is_named(dotted: str, said: str) -> bool:
    """Whether the sentence gives the end of this dotted name, or of this path."""
    name, end = (f".{plain_name(each)}".replace("/", ".") for each in (dotted, said))
    return name.endswith(end)


def is_like(dotted: str, said: str) -> bool:
    """Whether they are about the same thing, as `customer` and `dim_customers` are."""
    return noun_of(dotted) == noun_of(said)


def noun_of(table: str) -> str:
    word = _LAYER.sub("", plain_name(table).rpartition(".")[2])
    return re.sub(r"(?<=ss)es$|(?<=x)es$|(?<!s)s$", "", re.sub(r"ies$", "y", word))


def key_of(table: TableSchema, referring: str) -> tuple[str, bool] | None:
    """The column that a reference to the table means, and whether it can mean no other."""
    if len(table.primary_key) == 1:
        key, namesake = table.primary_key[0], table.column(referring)
        is_rival = namesake and namesake.name != key and referring.lower() != "id"
        return key, not is_rival
    guesses = (referring, f"{noun_of(table.name)}_id", "id")
    found = list(dict.fromkeys(c.name for name in guesses if (c := table.column(name))))
    return (found[0], len(found) == 1) if found else None
