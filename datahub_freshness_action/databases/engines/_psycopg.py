"""Reaches psycopg directly. Importing SQLAlchemy would be a sixth of a scan of 1,000 tables."""

from collections.abc import Mapping
from typing import Any

from datahub_freshness_action.databases.engines.base import IMPORTING, Connection
from datahub_freshness_action.databases.urls import Address


class PsycopgDriver:
    def __init__(self, address: Address) -> None:
        with IMPORTING:
            import psycopg

        self._psycopg = psycopg
        parts = {
            "user": address.username,
            "password": address.password,
            "host": address.host,
            "port": address.port,
            "dbname": address.database,
        }
        self.keywords = {name: part for name, part in parts.items() if part} | address.options

    def connect(self, keywords: Mapping[str, Any]) -> Connection:
        return self._psycopg.connect(**keywords)

    def quote(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def is_disconnect(self, error: Exception, connection: Connection) -> bool:
        return isinstance(error, self._psycopg.Error) and connection.closed

    def close(self, connection: Connection) -> None:
        connection.close()
