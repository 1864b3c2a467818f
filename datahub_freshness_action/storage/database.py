"""One feature's tables: their migrations, transactions on them, and failures in plain words."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    Column,
    Connection,
    Engine,
    MetaData,
    NullPool,
    PrimaryKeyConstraint,
    String,
    Table,
    and_,
    column,
    create_engine,
    event,
    exc,
    func,
    inspect,
    select,
    table,
)

from datahub_freshness_action.common.errors import ConfigError, ExplainedError, Unavailable
from datahub_freshness_action.common.files import may_write
from datahub_freshness_action.common.redaction import scrub
from datahub_freshness_action.common.text import printable, quoted
from datahub_freshness_action.databases.urls import Address
from datahub_freshness_action.storage.url import parse_storage_url

_LOCK_WAIT_SECONDS = 30
_POSTGRES_DEFAULTS = {"connect_timeout": "10", "tcp_user_timeout": "30000", "keepalives_idle": "30"}
_READ_ONLY = "25006"


class StorageUnavailable(Unavailable):
    """The database cannot be reached, or is busy or full. A retry can help."""

    def __init__(self, message: str, dependency: str) -> None:
        super().__init__(message)
        self.dependency = dependency


class StorageUnusable(ExplainedError):
    """The database is damaged, forbidden or of another release. Retrying cannot help."""


@dataclass(frozen=True)
class Schema:
    """Features may share a database, so each has its own tables, version table and lock."""

    name: str
    """For messages and `/readyz`, such as `trust history`."""
    url_key: str
    """The config key that holds the URL."""
    migrating_command: str
    """A command that migrates it, as the Action does when it starts."""
    tables: MetaData
    """As they are now."""
    migrations: Path
    """Holds Alembic's `versions` folder. Revisions are numbered `0001`, `0002` and so on."""
    revision: str
    """The latest of them. It is stated here because Alembic is slow to import."""
    version_table: str
    lock: bytes
    """At most 8 bytes, for PostgreSQL's advisory lock. Every release must use the same."""
    also_reads: tuple[str, ...] = ()
    """Earlier revisions that a reader can use as they are."""

    def stored_revision(self, connection: Connection) -> str | None:
        if not inspect(connection).has_table(self.version_table):
            return None
        return connection.scalar(table(self.version_table, column("version_num")).select())

    def create(self, connection: Connection) -> None:
        """Gives an empty database what all the migrations would, without importing Alembic."""
        key = PrimaryKeyConstraint("version_num", name=f"{self.version_table}_pkc")
        version = Table(self.version_table, MetaData(), Column("version_num", String(32)), key)
        self.tables.create_all(connection, checkfirst=False)
        version.create(connection, checkfirst=True)
        connection.execute(version.insert().values(version_num=self.revision))

    def upgrade(self, connection: Connection) -> None:
        """Runs in the caller's transaction. Alembic's own command would need an `env.py`."""
        from alembic.migration import MigrationContext
        from alembic.operations import Operations
        from alembic.script import ScriptDirectory

        # At INFO, the Action's level, it only describes its own set-up.
        logging.getLogger("alembic").setLevel(logging.WARNING)
        scripts = ScriptDirectory(str(self.migrations))
        context = MigrationContext.configure(connection, opts={"version_table": self.version_table})
        missing = scripts.iterate_revisions(self.revision, context.get_current_revision())
        with Operations.context(context):
            for script in reversed(list(missing)):
                script.module.upgrade()
        context.stamp(scripts, self.revision)


class Storage:
    """Only one writer runs at a time, even across processes, so writes never conflict."""

    def __init__(self, url: str, schema: Schema, *, writable: bool) -> None:
        try:
            address = parse_storage_url(url)
        except ValueError as error:
            raise ConfigError(f"`{schema.url_key}`: {error}") from None
        self._schema = schema
        self.is_writable = writable
        self._file: Path | None = None
        if address.scheme == "sqlite":
            self._file = Path(str(address.database)).expanduser().absolute()
            self._engine = _sqlite(self._file, writable)
            place = str(self._file)
        else:
            self._engine = _postgres(address)
            place = f"PostgreSQL database {address.database} on {address.host or 'this host'}"
        self._label = f"{schema.name} ({place})"

    def migrate(self) -> None:
        if not self.is_writable:
            return
        if self._file:
            with self._explained():
                self._file.parent.mkdir(parents=True, exist_ok=True)
        with self.writing() as connection:
            if (revision := self._revision(connection)) is None:
                self._schema.create(connection)
            elif revision != self._schema.revision:
                self._schema.upgrade(connection)

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        if not self.is_writable:
            raise RuntimeError(f"the {self._schema.name} was opened for reading")
        with self._explained(), self._engine.begin() as connection:
            if self._file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                # A replica that hangs while it holds the lock must not stop the others for good.
                connection.exec_driver_sql(
                    f"SET LOCAL lock_timeout = '{_LOCK_WAIT_SECONDS}s';"
                    "SET LOCAL idle_in_transaction_session_timeout = '120s';"
                    f"SELECT pg_advisory_xact_lock({int.from_bytes(self._schema.lock)})"
                )
            yield connection

    @contextmanager
    def reading(self) -> Iterator[Connection | None]:
        """Gives None in place of a connection if nobody has created the tables yet."""
        with self._explained():
            if not self.is_writable and self._file and not self._file.exists():
                yield None
                return
            with self._engine.connect() as connection:
                yield connection if self.is_writable or self._is_set_up(connection) else None

    def check_right_to_write(self) -> None:
        """Raises unless a writer could use the database. It creates and changes nothing."""
        with self._explained():
            is_allowed = may_write(self._file) if self._file else self._may_write_tables()
        if not is_allowed:
            raise StorageUnusable(
                f"The {printable(self._label)} cannot be written. Check `{self._schema.url_key}`, "
                "and this user's right to create and change tables."
            )

    def close(self) -> None:
        self._engine.dispose()

    def _may_write_tables(self) -> bool:
        with self._engine.connect() as connection:
            is_current = self._revision(connection) == self._schema.revision
            may_change = (
                func.has_table_privilege(name, privilege)
                for name in self._schema.tables.tables
                for privilege in ("INSERT", "UPDATE", "DELETE")
            )
            may_create = func.has_schema_privilege(func.current_schema(), "CREATE")
            is_no_standby = func.current_setting("transaction_read_only") == "off"
            rights = and_(is_no_standby, *(may_change if is_current else [may_create]))
            return bool(connection.scalar(select(rights)))

    def _is_set_up(self, connection: Connection) -> bool:
        revision = self._revision(connection)
        if revision not in (None, self._schema.revision, *self._schema.also_reads):
            raise StorageUnusable(
                f"The {self._label} has an earlier release's schema. Start this release's Action, "
                f"or run `{self._schema.migrating_command}`, to migrate it."
            )
        return revision is not None

    def _revision(self, connection: Connection) -> str | None:
        revision, known = self._schema.stored_revision(connection), self._schema.revision
        if revision and revision > known:
            raise StorageUnusable(
                f"A later release wrote the {self._label}: its schema is {quoted(revision)}, "
                f"and this release knows {known}. Run that release."
            )
        return revision

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (exc.DBAPIError, exc.TimeoutError, OSError) as error:
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0].rstrip(".")
            said = printable(scrub(f"The {self._label} cannot be used: {cause}."))
            key = self._schema.url_key
            if _is_read_only(error):
                # The pool's connections would stay with the standby, since they still answer.
                self._engine.dispose()
            if _is_temporary(error):
                raise StorageUnavailable(
                    f"{said} Check `{key}` and the database, then try again.",
                    dependency=f"the {self._schema.name}",
                ) from None
            raise StorageUnusable(
                f"{said} Check `{key}`, and this user's right to create and change tables."
            ) from None


def _is_temporary(error: Exception) -> bool:
    return _is_read_only(error) or isinstance(
        error, exc.OperationalError | exc.InterfaceError | exc.TimeoutError
    )


def _is_read_only(error: Exception) -> bool:
    """During a failover, the address can lead to a standby."""
    return getattr(getattr(error, "orig", None), "sqlstate", None) == _READ_ONLY


def _sqlite(file: Path, writable: bool) -> Engine:
    def connect() -> sqlite3.Connection:
        # A reader asks for `rw`, which creates nothing: `ro` cannot recover from a writer's crash.
        uri = f"{file.as_uri()}?mode={'rwc' if writable else 'rw'}"
        return sqlite3.connect(uri, uri=True, timeout=_LOCK_WAIT_SECONDS, isolation_level=None)

    return create_engine("sqlite://", creator=connect, poolclass=NullPool)


def _postgres(address: Address) -> Engine:
    from datahub_freshness_action.storage.postgres_connection import LimitedConnection

    login = (address.username, address.password, address.host, address.port, address.database)
    url = URL.create("postgresql+psycopg", *login, query=_POSTGRES_DEFAULTS | address.options)
    engine = create_engine(
        url,
        pool_pre_ping=True,
        # A writer must see what the one before it committed, whatever the server's default is.
        isolation_level="READ COMMITTED",
        # A prepared plan that was made while a table was empty goes on scanning all of it.
        connect_args={"prepare_threshold": None},
    )

    @event.listens_for(engine, "do_connect")
    def connect(_dialect: object, _record: object, arguments: Any, keywords: Any) -> Any:
        return LimitedConnection.connect(*arguments, **keywords)

    return engine
