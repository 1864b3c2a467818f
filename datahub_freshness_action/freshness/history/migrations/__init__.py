"""Alembic's script directory. A migration that has been released is never edited."""
