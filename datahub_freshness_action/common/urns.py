"""The parts of a URN, read without the SDK, whose import costs more than a small scan."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

_DATASET = re.compile(r"urn:li:dataset:\(urn:li:dataPlatform:([^,]+),(.+),([A-Z_]+)\)", re.DOTALL)
_FIELD = re.compile(r"urn:li:schemaField:\((urn:li:dataset:\(.+\)),([^,]+)\)", re.DOTALL)
# The only characters that DataHub's connectors escape in a name. Any other `%` is literal.
_ESCAPES = {"%2C": ",", "%28": "(", "%29": ")", "%E2%90%9F": "\u241f"}
_ESCAPE = re.compile("|".join(_ESCAPES))
_LONGEST_URN = 512


class DatasetName(NamedTuple):
    platform: str
    name: str
    env: str


@lru_cache(maxsize=256)
def parse_dataset_urn(urn: str) -> DatasetName | None:
    """The platform, the unescaped name and the environment, or None if it is no dataset's URN."""
    match = _DATASET.fullmatch(urn)
    if match is None:
        return None
    platform, name, env = match.groups()
    return DatasetName(platform, _unescaped(name), env)


def could_be_stored(urn: str) -> bool:
    """Whether DataHub takes this for a dataset's URN. It answers any other with a server error."""
    is_text = _is_storable_text(urn)
    return is_text and urn.count("(") == urn.count(")") and parse_dataset_urn(urn) is not None


def dataset_urn(platform: str, name: str, env: str = "PROD") -> str:
    return f"urn:li:dataset:(urn:li:dataPlatform:{platform},{_escaped(name)},{env})"


def field_urn(dataset: str, field_path: str) -> str | None:
    """Of a column's own entity. None where DataHub could store no such URN."""
    urn = f"urn:li:schemaField:({dataset},{_escaped(field_path)})"
    return urn if _is_storable_text(urn) else None


def parse_field_urn(urn: str) -> tuple[str, str] | None:
    """The dataset's URN and the field's path, or None if it is not the URN of a dataset's field."""
    match = _FIELD.fullmatch(urn)
    return (match[1], _unescaped(match[2])) if match else None


def _unescaped(name: str) -> str:
    return _ESCAPE.sub(lambda escape: _ESCAPES[escape[0]], name) if "%" in name else name


def _escaped(name: str) -> str:
    for escape, character in _ESCAPES.items():
        name = name.replace(character, escape)
    return name


def _is_storable_text(urn: str) -> bool:
    return len(urn) <= _LONGEST_URN and not re.search(r"[\x00\ud800-\udfff]", urn)


def entity_type(urn: str) -> str:
    """Such as `dataset` or `dataJob`; empty if the text is not a URN."""
    if urn.startswith("urn:li:dataset:"):
        return "dataset"
    parts = urn.split(":", 3)
    return parts[2] if len(parts) == 4 and urn.startswith("urn:li:") else ""


@lru_cache(maxsize=256)
def entity_id(urn: str) -> str:
    """What follows the type: a tag's name, a property's qualified name."""
    return urn.split(":", 3)[-1]


def is_dbt(urn: str) -> bool:
    return urn.startswith("urn:li:dataset:(urn:li:dataPlatform:dbt,")


def told_apart(names: Mapping[str, str]) -> dict[str, str]:
    """By URN. Domains that share a name, as under two parents, each get their id as well."""
    names = {urn: name.strip() or entity_id(urn) for urn, name in names.items()}
    uses = Counter(name.casefold() for name in names.values())
    return {
        urn: f"{name} ({entity_id(urn)})" if uses[name.casefold()] > 1 else name
        for urn, name in names.items()
    }


def short_name(urn: str) -> str:
    """How a person would name the entity: `postgres:shop.public.orders` for a dataset."""
    dataset = parse_dataset_urn(urn)
    if dataset is None:
        return urn
    suffix = "" if dataset.env == "PROD" else f" ({dataset.env})"
    return f"{dataset.platform}:{dataset.name}{suffix}"
