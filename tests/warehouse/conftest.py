import os

import pytest

from datahub_freshness_action.sandbox.sandbox import Sandbox
from scripts.warehouse_tools import MISSING, find_python
from tests.warehouse.building import build_warehouse


@pytest.fixture(scope="module")
def warehouse(postgres_server, tmp_path_factory):
    """Set WAREHOUSE_SEED for other jitter and other rows."""
    if find_python() is None:
        pytest.skip(MISSING)
    folder, seed = tmp_path_factory.mktemp("warehouse"), os.environ.get("WAREHOUSE_SEED", "1")
    with Sandbox(kafka=True) as hub, postgres_server.temporary_database("warehouse") as database:
        yield build_warehouse(hub, database, folder, seed)
