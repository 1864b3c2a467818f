"""`datahub-freshness schema`: the pipeline file's JSON Schema, generated from the models."""

import ast
import inspect
import json
import operator
from collections.abc import Iterator
from functools import reduce
from itertools import pairwise
from textwrap import dedent
from typing import Any, Literal

import click
from pydantic import ConfigDict, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import ModelSchema

from datahub_freshness_action.catalog.settings import DataHubSettings
from datahub_freshness_action.cli.features import FEATURES, feature_named
from datahub_freshness_action.common.pipeline_file import PipelineFile, Plugin
from datahub_freshness_action.common.settings import Settings
from datahub_freshness_action.events.source_config import SourceConfig

_VARIABLE = {"type": "string", "pattern": r"\$\{.+\}"}
_NOT_TEXT = ("boolean", "integer", "number")


class BatchedSource(Settings):
    type: Literal["batched_mcl"]
    config: SourceConfig


class StockSource(Plugin):
    """One of the framework's own sources."""

    model_config = ConfigDict(
        json_schema_extra={"not": {"properties": {"type": {"const": "batched_mcl"}}}}
    )


class WholeFile(PipelineFile):
    """A pipeline file for datahub-freshness-action."""

    datahub: DataHubSettings  # type: ignore[assignment]
    source: BatchedSource | StockSource | None = None  # type: ignore[assignment]


@click.command()
def schema() -> None:
    """Print the JSON Schema of the pipeline file, for an editor to check and complete it."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    actions = reduce(operator.or_, map(_plugin_model, FEATURES))
    model = create_model("WholeFile", __base__=WholeFile, __doc__=WholeFile.__doc__, action=actions)
    generated = model.model_json_schema(schema_generator=_WithDocstrings)
    click.echo(json.dumps(dialect | _allowing_variables(generated), indent=2))


def _plugin_model(action_type: str) -> type[Settings]:
    config: Any = feature_named(action_type).pipeline.config_model
    is_required = any(field.is_required() for field in config.model_fields.values())
    fields: dict[str, Any] = {
        "type": Literal[action_type],
        "config": config if is_required else (config | None, None),
    }
    return create_model(f"{action_type.title()}Plugin", __base__=Settings, **fields)


class _WithDocstrings(GenerateJsonSchema):
    """pydantic's own `use_attribute_docstrings` would parse the source in every run of a scan."""

    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        generated = super().model_schema(schema)
        for model in reversed(schema["cls"].__mro__):
            if issubclass(model, Settings):
                for name, description in _attribute_docstrings(model):
                    key = (name in model.model_fields and model.model_fields[name].alias) or name
                    if key in generated["properties"]:
                        generated["properties"][key]["description"] = description
        return generated


def _attribute_docstrings(model: type) -> Iterator[tuple[str, str]]:
    try:
        [definition] = ast.parse(dedent(inspect.getsource(model))).body
    except OSError:  # A model from `create_model` has no source.
        return
    for statements in pairwise(ast.iter_child_nodes(definition)):
        match statements:
            case ast.AnnAssign(target=ast.Name(id=key)), ast.Expr(ast.Constant(str(text))):
                yield key, " ".join(text.split())


def _allowing_variables(node: Any) -> Any:
    """An editor sees the file before `${...}` is replaced, when every such value is text."""
    if isinstance(node, list):
        return [_allowing_variables(item) for item in node]
    if not isinstance(node, dict):
        return node
    if node.get("type") in _NOT_TEXT or "enum" in node:
        shown = {key: node[key] for key in ("title", "description", "default") if key in node}
        return shown | {"anyOf": [{k: v for k, v in node.items() if k not in shown}, _VARIABLE]}
    return {key: _allowing_variables(value) for key, value in node.items()}
