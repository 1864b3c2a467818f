"""When the roster was scored, and by which rules."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "datahub_trust_scoring",
        sa.Column("pipeline", sa.Text, primary_key=True),
        sa.Column("scored_at", sa.Text, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
    )
