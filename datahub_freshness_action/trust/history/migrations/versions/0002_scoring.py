"""When the roster was scored, and by which rules."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_GRANTS_ON_THE_MEMBERS = """
    SELECT format(
        'GRANT %s ON datahub_trust_scoring TO %s',
        privilege_type,
        CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
    )
    FROM pg_class, aclexplode(relacl)
    WHERE pg_class.oid = 'datahub_trust_members'::regclass
"""


def upgrade() -> None:
    # Restoring a backup of revision 0001 leaves this table behind. The next scoring fills it.
    op.execute("DROP TABLE IF EXISTS datahub_trust_scoring")
    op.create_table(
        "datahub_trust_scoring",
        sa.Column("pipeline", sa.Text, primary_key=True),
        sa.Column("scored_at", sa.Text, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
    )
    # A reader with a role of its own must go on working.
    if (connection := op.get_bind()).dialect.name == "postgresql":
        for grant in connection.scalars(sa.text(_GRANTS_ON_THE_MEMBERS)).all():
            connection.exec_driver_sql(grant, execution_options={"no_parameters": True})
