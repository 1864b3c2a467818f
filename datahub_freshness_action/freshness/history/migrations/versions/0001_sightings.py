"""The states in which each watched clock was seen."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "datahub_freshness_sightings",
        sa.Column("clock", sa.Text, primary_key=True),
        sa.Column("number", sa.BigInteger, primary_key=True),
        sa.Column("last_seen", sa.Date, nullable=False),
        sa.Column("sighting", sa.Text, nullable=False),
    )
