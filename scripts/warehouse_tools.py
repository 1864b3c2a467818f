"""Finds dbt and DataHub's connectors for the tests. Run as a script, installs them if it can.

They need other versions of our dependencies, so they get an environment of their own.
"""

import shutil
from pathlib import Path

from scripts.servers import TOOLS

DBT_VERSION = "1.11.17"
DBT_POSTGRES_VERSION = "1.11.0"
DATAHUB_VERSION = "1.7.0.19"
FOLDER = TOOLS / f"warehouse-dbt-{DBT_VERSION}-datahub-{DATAHUB_VERSION}"
MISSING = "dbt and the connectors are not installed: run `python -m scripts.warehouse_tools`"
_COMPLETE = FOLDER / "installed"


def find_python() -> Path | None:
    """The interpreter that can import dbt and the connectors."""
    return FOLDER / "bin/python" if _COMPLETE.exists() else None


def _install() -> None:
    from scripts.environments import new_environment

    shutil.rmtree(FOLDER, ignore_errors=True)
    try:
        new_environment(
            FOLDER,
            "--compile-bytecode",
            f"dbt-core=={DBT_VERSION}",
            f"dbt-postgres=={DBT_POSTGRES_VERSION}",
            f"acryl-datahub[postgres,dbt]=={DATAHUB_VERSION}",
        )
    except SystemExit as failure:
        print(f"{failure}\ndbt or a connector could not be fetched, so its tests will be skipped.")
    else:
        _COMPLETE.touch()


if __name__ == "__main__" and not find_python():
    _install()
