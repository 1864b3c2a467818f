"""Runs dbt, or DataHub's connectors, by the interpreter of `scripts/warehouse_tools.py`.

Both are called through their Python API, which does not look for newer versions.
"""

import json
import sys


def run_dbt(commands):
    """Each has its `arguments`, and says so if it `fails` on purpose."""
    from dbt.cli.main import dbtRunner

    for command in commands:
        done = dbtRunner().invoke(command["arguments"])
        if done.exception or done.success == command.get("fails", False):
            sys.exit(f"Unexpected outcome of dbt {command['arguments']}: {done.exception}")


def ingest(recipes):
    from datahub.ingestion.run.pipeline import Pipeline

    for recipe in recipes:
        pipeline = Pipeline.create(recipe, report_to=None, no_progress=True)
        pipeline.run()
        pipeline.raise_from_status()
        print(pipeline.source.get_report().as_string())


if __name__ == "__main__":
    {"dbt": run_dbt, "ingest": ingest}[sys.argv[1]](json.load(sys.stdin))
