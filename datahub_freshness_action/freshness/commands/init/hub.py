"""Reaches DataHub before there is a file that says how."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import chain, count

from datahub_freshness_action.catalog.client import Catalog
from datahub_freshness_action.catalog.settings import DataHubSettings
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.common.settings import parse_settings
from datahub_freshness_action.freshness.commands.init.quoting import can_be_written, literal
from datahub_freshness_action.freshness.commands.init.survey import Survey, survey
from datahub_freshness_action.freshness.commands.init.variables import Variables
from datahub_freshness_action.freshness.measure.lease import read_leases

SERVER_VARIABLE = "DATAHUB_GMS_URL"
TOKEN_VARIABLE = "DATAHUB_GMS_TOKEN"
_IN_PLACE_OF_KEYS = {
    "datahub.server": "--server",
    "datahub.token": TOKEN_VARIABLE,
    "datahub.ca_certificate_path": "REQUESTS_CA_BUNDLE",
}


def survey_at(server: str, token: str, progress: Progress) -> Survey:
    with _catalog_at(server, token) as catalog:
        return survey(catalog, progress)


def unused_name(server: str, token: str, wanted: str, now: datetime) -> str:
    """Two files of one name would be taken for one monitor, and undo each other's verdicts."""
    names = chain([wanted], (f"{wanted}-{number}" for number in count(2)))
    with _catalog_at(server, token) as catalog:
        return next(n for n in names if not read_leases(catalog, [n])[n].has_records(now))


@contextmanager
def _catalog_at(server: str, token: str) -> Iterator[Catalog]:
    try:
        settings = parse_settings(DataHubSettings, {"server": server, "token": token}, at="datahub")
        with closing(Catalog(settings)) as catalog:
            catalog.connection.check_server()
            yield catalog
    except ExplainedError as error:
        # The advice names keys of a file, and there is none yet.
        message = str(error)
        for key, instead in _IN_PLACE_OF_KEYS.items():
            message = message.replace(key, instead)
        error.args = (message,)
        raise


def server_in_file(server: str, variables: Variables) -> str:
    """As YAML. An address that was typed is written out, unless it may hold a secret."""
    if server == variables.get(SERVER_VARIABLE).strip():
        return f"${{{SERVER_VARIABLE}}}"
    if "@" in server or "?" in server or not can_be_written(server):
        return variables.keep(server, named_after=SERVER_VARIABLE, meaning="DataHub's address")
    return literal(server)
