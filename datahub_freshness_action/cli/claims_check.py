"""`datahub-freshness claims check`: try descriptions, and write nothing."""

from pathlib import Path

import click

from datahub_freshness_action.catalog.walk import dataset_named
from datahub_freshness_action.claims.commands import check as checking
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.claims.trial.judge import Statement
from datahub_freshness_action.cli.options import config_option, format_option, not_blank

_RENDERERS = {"text": checking.check_text, "json": checking.check_json}


@click.command()
@config_option
@click.argument("urn", required=False)
@click.option(
    "--column",
    callback=not_blank,
    help="The column that the text describes. By default, the dataset.",
)
@click.option("--text", help="The description to try.")
@click.option(
    "--file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Many descriptions: a JSON object of urn, column and text on each line.",
)
@format_option(*_RENDERERS)
def check(
    config_path: Path,
    urn: str | None,
    *,
    column: str | None,
    text: str | None,
    file: Path | None,
    output_format: str,
) -> None:
    """Try a description of a dataset or a column, and write nothing.

    \b
    Exit codes:
      0  none is contradicted
      1  at least one is contradicted
      2  an error
    """
    if (urn, column, text) != (None, None, None) if file else not urn or text is None:
        raise click.UsageError("Give a dataset's URN and --text, or --file alone.")
    statements = checking.statements_in(file) if file else []
    with ClaimsPipeline.from_file(config_path) as pipeline:
        if urn and text is not None:
            dataset = dataset_named(urn, pipeline.catalog, command="claims audit")
            statements = [Statement(dataset, column or None, text)]
        heard = checking.check(pipeline.judge, statements)
    click.echo(_RENDERERS[output_format](heard))
    raise SystemExit(int(any(each.trial.verdict == "CONTRADICTED" for each in heard)))
