"""Claims, their citations, the datasets that they watch, and the probes that agents have used."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "datahub_claims_claims",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("pipeline", "id")),
        sa.Column("number", sa.Integer, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("urn", "agent", "gist", "body")),
        *(sa.Column(name, sa.Text) for name in ("status", "counts_as")),
        *(sa.Column(name, sa.Boolean, nullable=False) for name in ("in_review", "is_unannounced")),
        sa.Column("made_at", sa.Double, nullable=False),
        sa.Column("due_at", sa.Double),
    )
    for name in ("number", "urn", "agent", "due_at", "is_unannounced"):
        op.create_index(f"datahub_claims_by_{name}", "datahub_claims_claims", ["pipeline", name])
    op.create_table(
        "datahub_claims_citations",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("pipeline", "cited", "citing")),
    )
    op.create_table(
        "datahub_claims_watches",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("pipeline", "urn", "claim")),
    )
    op.create_table(
        "datahub_claims_probes",
        sa.Column("pipeline", sa.Text, primary_key=True),
        sa.Column("day", sa.Date, primary_key=True),
        sa.Column("subject", sa.Text, primary_key=True),
        sa.Column("spent", sa.Integer, nullable=False),
    )
