"""Write the tables of docs/reference/configuration.md from `datahub-freshness schema`.

Run `python -m scripts.config_reference` after changing a key or its docstring. The text above
the page's marker line is written by hand, and is kept.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from datahub_freshness_action.common.times import format_duration

PAGE = Path(__file__).parents[1] / "docs/reference/configuration.md"
MARKER = "<!-- `python -m scripts.config_reference` writes the rest of this page. -->"

Schema = dict[str, Any]

_TYPES = {"string": "text", "object": "map", "array": "list"}
_FORMATS = {"password": "secret", "path": "path"}
# The schema lets `${NAME}` stand for a value of any type.
_VARIABLE = {"type": "string", "pattern": r"\$\{.+\}"}


class Reference:
    """One table for each block of keys, in the order in which a reader meets the blocks."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._titles: dict[str, str] = {}
        self._blocks = [("The top level", schema)]

    def text(self) -> str:
        sections = []
        while self._blocks:
            title, block = self._blocks.pop(0)
            # Blocks that this one names come next, ahead of those that were already waiting.
            waiting, self._blocks = self._blocks, []
            sections.append(self._section(title, block))
            self._blocks += waiting
        return "\n".join(sections)

    def _section(self, title: str, block: Schema) -> str:
        lines = [f"## {title}", ""]
        if about := block.get("description"):
            lines += [" ".join(about.split()), ""]
        lines += ["| Key | Type | Default | Description |", "|---|---|---|---|"]
        for key, field in block["properties"].items():
            if not field.get("description"):
                raise ValueError(f"The key `{key}` of {title} has no docstring.")
            default = "required" if key in block.get("required", ()) else _default(field)
            about = field["description"].replace("|", r"\|")
            lines.append(f"| `{key}` | {self._type(key, field)} | {default} | {about} |")
        return "\n".join(lines) + "\n"

    def _type(self, key: str, field: Schema) -> str:
        if _is_duration(field):
            return "duration"
        return " or ".join(dict.fromkeys(self._one_type(key, each) for each in _choices(field)))

    def _one_type(self, key: str, field: Schema) -> str:
        if "$ref" in field:
            return self._block_type(key, field["$ref"])
        if "enum" in field:
            return " or ".join(f"`{value}`" for value in field["enum"])
        if field.get("items"):
            return f"list of {self._type(key, field['items'])}"
        name = _FORMATS.get(field.get("format", "")) or _TYPES.get(field["type"], field["type"])
        if "minimum" in field and "maximum" in field:
            return f"{name}, {field['minimum']:,} to {field['maximum']:,}"
        return name

    def _block_type(self, key: str, reference: str) -> str:
        properties = self._block(reference)["properties"]
        if properties.keys() != {"type", "config"}:
            return self._link(key, reference)
        # A plugin. If it is one of ours, its keys are those of its `config`.
        if name := properties["type"].get("const"):
            [config] = _choices(properties["config"])
            return self._link(name, config["$ref"])
        return "a stock plugin"

    def _link(self, title: str, reference: str) -> str:
        if reference not in self._titles:
            self._titles[reference] = title
            self._blocks.append((f"`{title}`", self._block(reference)))
        return "[`{0}`](#{0})".format(self._titles[reference])

    def _block(self, reference: str) -> Schema:
        return self._schema["$defs"][reference.rpartition("/")[2]]


def _choices(field: Schema) -> Iterator[Schema]:
    if "anyOf" in field:
        for each in field["anyOf"]:
            yield from _choices(each)
    elif field != _VARIABLE and field.get("type") != "null":
        yield field


def _is_duration(field: Schema) -> bool:
    return list(_choices(field)) == [{"type": "string"}, {"const": 0}]


def _default(field: Schema) -> str:
    value = field.get("default")
    if value in (None, "", [], {}):
        return ""
    if _is_duration(field):
        duration = TypeAdapter(timedelta).validate_python(value)
        milliseconds = duration / timedelta(milliseconds=1)
        value = f"{milliseconds:g}ms" if 0 < milliseconds < 1000 else format_duration(duration)
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def current_page() -> str:
    """The page as it should be now."""
    command = [sys.executable, "-m", "datahub_freshness_action", "schema"]
    schema = json.loads(subprocess.check_output(command))
    by_hand = PAGE.read_text(encoding="utf-8").partition(MARKER)[0]
    return f"{by_hand}{MARKER}\n\n{Reference(schema).text()}"


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
