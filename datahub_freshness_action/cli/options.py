"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

from datahub_freshness_action.common.times import parse_instant

_Command = TypeVar("_Command", bound=Callable[..., None])


def not_blank(ctx: click.Context, param: click.Parameter, text: str | None) -> str | None:
    """An option's callback. A script passes "" for a variable that is not set."""
    if text is not None and not text.strip():
        raise click.BadParameter("it is empty. Give it a value, or leave the option out.")
    return text


mcp_port_option = click.option(
    "--port", type=click.IntRange(0, 65535), help="Serve streamable HTTP at /mcp."
)
mcp_host_option = click.option(
    "--host", default="127.0.0.1", show_default=True, help="Where --port listens."
)
config_option = click.option(
    "-c",
    "--config",
    "config_path",
    required=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The pipeline file, the same one that `datahub-actions` runs.",
)


def format_option(*formats: str) -> Callable[[_Command], _Command]:
    choice = click.Choice(formats, case_sensitive=False)
    return click.option("--format", "output_format", type=choice, default="text", show_default=True)


def parsed_by(parse: Callable[[str], object]) -> Callable[..., object]:
    """An option's callback, for a function that raises `ValueError`."""

    def callback(ctx: click.Context, param: click.Parameter, text: str | None) -> object:
        try:
            return None if text is None else parse(text)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return callback


now_option = click.option(
    "--now",
    metavar="INSTANT",
    callback=parsed_by(parse_instant),
    help="Judge as if it were this instant, such as 2019-04-01T12:00Z.",
)

ignore_upstream_option = click.option(
    "--ignore-upstream",
    is_flag=True,
    help="Judge the selected datasets alone, whatever needs fixing upstream of them.",
)
