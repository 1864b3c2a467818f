"""The tables as they are now. A change needs a migration, and a new `revision` in `SCHEMA`."""

from pathlib import Path

from sqlalchemy import BigInteger, Column, Date, MetaData, Table, Text

from datahub_freshness_action.storage.database import Schema

metadata = MetaData()
SCHEMA = Schema(
    name="freshness history",
    url_key="history_url",
    migrating_command="scan --write",
    tables=metadata,
    migrations=Path(__file__).with_name("migrations"),
    revision="0002",
    version_table="datahub_freshness_version",
    lock=b"dh-fresh",
)

sightings = Table(
    "datahub_freshness_sightings",
    metadata,
    Column("clock", Text, primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("last_seen", Date, nullable=False),
    Column("sighting", Text, nullable=False),
)

# No column names the pipeline, so a dataset's history outlasts a rename or a takeover.
spans = Table(
    "datahub_freshness_spans",
    metadata,
    Column("dataset", Text, primary_key=True),
    # In seconds since the epoch.
    Column("since", BigInteger, primary_key=True),
    Column("until", BigInteger, nullable=False),
    Column("noted_at", BigInteger, nullable=False),
    Column("state", Text, nullable=False),
    Column("role", Text),
    Column("reason", Text),
)
