import socket
import subprocess
import sys
import traceback
from contextlib import closing
from dataclasses import replace
from urllib.parse import quote

import pytest
from pydantic import ValidationError
from sqlalchemy import inspect

from datahub_freshness_action.common.errors import ConfigError
from datahub_freshness_action.common.redaction import scrub
from datahub_freshness_action.storage.database import Storage, StorageUnavailable, StorageUnusable
from datahub_freshness_action.trust.config import TrustConfig
from datahub_freshness_action.trust.history.store import History
from datahub_freshness_action.trust.history.tables import SCHEMA
from tests.support.history import MODEL, MONDAY, set_scores, team


@pytest.fixture
def database(history, history_url):
    opened = Storage(history_url, SCHEMA, writable=True)
    yield opened
    opened.close()


def test_every_table_is_named_so_that_the_database_can_be_shared(database):
    with database.reading() as connection:
        names = inspect(connection).get_table_names()

    assert {name[:14] for name in names} == {"datahub_trust_"}


def test_a_writer_holds_the_lock_that_the_first_release_takes(postgres):
    try_lock = f"SELECT pg_try_advisory_xact_lock({int.from_bytes(b'dh-trust')})"

    with closing(Storage(postgres.url, SCHEMA, writable=True)) as storage, storage.writing():
        assert postgres.execute(try_lock) == [(False,)]


def test_another_applications_migrations_are_left_alone(postgres):
    postgres.execute("CREATE TABLE alembic_version AS SELECT 'theirs' AS version_num")

    with History(postgres.url.replace("postgresql:", "postgres:"), writable=True) as history:
        set_scores(history, ops=75)

    assert postgres.execute("SELECT * FROM alembic_version") == [("theirs",)]


def test_processes_that_start_together_all_get_a_working_history(history_url):
    script = (
        "import sys, alembic.migration, alembic.script, psycopg\n"
        "from datahub_freshness_action.trust.history.store import History\n"
        "print(flush=True); input()\n"
        "History(sys.argv[1], writable=True).name_teams({sys.argv[2]: 'name'})"
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    starting = [
        subprocess.Popen([sys.executable, "-c", script, history_url, name], text=True, **pipes)
        for name in "ab"
    ]
    for process in starting:
        process.stdout.readline()
    for process in starting:
        print(file=process.stdin, flush=True)

    assert [process.communicate()[1] for process in starting] == ["", ""]
    with History(history_url, writable=False) as history:
        assert history.team_names().keys() == {"a", "b"}


def test_a_reader_is_empty_until_someone_writes(history_url, tmp_path):
    with History(history_url, writable=False) as reader:
        assert (reader.urns(), reader.tallies(), reader.members(["a"])) == (set(), {}, {})
        assert list(tmp_path.iterdir()) == []
        with pytest.raises(RuntimeError):
            set_scores(reader, ops=75)

        with History(history_url, writable=True) as writer:
            set_scores(writer, ops=75)

        assert reader.tallies().keys() == {team("ops")}


def test_a_reader_with_a_role_of_its_own_still_reads_after_the_migration(postgres):
    name = f"{postgres.name} 100%: reader"
    with closing(Storage(postgres.url, SCHEMA, writable=True)) as old, old.writing() as connection:
        replace(SCHEMA, revision="0001").upgrade(connection)
    postgres.execute(f"CREATE ROLE \"{name}\" LOGIN PASSWORD 'reading'")
    postgres.execute(f'GRANT SELECT ON ALL TABLES IN SCHEMA public TO "{name}"')

    with History(postgres.url, writable=True) as writer:
        writer.take_snapshot(MODEL, MONDAY)

    with History(postgres.url_for(quote(name), "reading"), writable=False) as reader:
        assert reader.scoring().at == MONDAY


def test_a_backup_that_was_restored_over_a_later_schema_migrates_again(database, history):
    set_scores(history, ops=75)
    with database.writing() as connection:
        connection.exec_driver_sql(f"UPDATE {SCHEMA.version_table} SET version_num = '0001'")

    history.migrate()

    assert history.take_snapshot(MODEL, MONDAY)


def test_a_reader_creates_no_table(postgres):
    with History(postgres.url, writable=False) as reader:
        reader.urns()

    assert postgres.execute("SELECT * FROM pg_tables WHERE schemaname = 'public'") == []


@pytest.mark.parametrize("writable", [True, False])
def test_a_later_releases_schema_is_refused(database, history_url, writable):
    with database.writing() as connection:
        connection.exec_driver_sql(f"UPDATE {SCHEMA.version_table} SET version_num = '0999'")

    with (
        pytest.raises(StorageUnusable, match=r"later release.*0999.*Run that release"),
        History(history_url, writable=writable) as history,
    ):
        history.urns()


def test_an_unreachable_server_can_be_retried_and_its_password_stays_secret():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]

    with pytest.raises(StorageUnavailable, match="try again") as caught:
        History(f"postgresql://me:hush-h1story@127.0.0.1:{port}/trust", writable=True)

    assert "hush-h1story" not in "".join(traceback.format_exception(caught.value, limit=0))
    assert scrub("hush-h1story") == "***"
    assert caught.value.dependency == "the trust history"


def test_a_dropped_connection_is_replaced(postgres):
    with History(postgres.url, writable=True) as history:
        postgres.execute(
            "SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
        set_scores(history, ops=75)
        assert len(history.urns()) == 1


def test_a_connection_that_can_only_read_is_replaced_once_a_failover_is_over(postgres):
    with History(postgres.url, writable=True) as history, postgres.connect() as admin:
        admin.execute(f'ALTER DATABASE "{postgres.name}" SET default_transaction_read_only = on')
        history.close()
        with pytest.raises(StorageUnavailable, match="read-only"):
            set_scores(history, ops=75)
        admin.execute(f'ALTER DATABASE "{postgres.name}" RESET default_transaction_read_only')

        set_scores(history, ops=75)

        assert len(history.urns()) == 1


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    file = tmp_path / "notes.txt"
    file.write_text("Somebody's notes, which are longer than a header.")

    with pytest.raises(StorageUnusable, match=r"notes\.txt.*not a database"):
        History(f"sqlite:///{file}", writable=True)

    assert file.read_text().startswith("Somebody's notes")


@pytest.mark.parametrize("url", ["h.db", "sqlite://", "sqlite:///:memory:", "mysql:///trust"])
def test_a_url_that_cannot_hold_a_history_is_a_config_error(url):
    with pytest.raises(ConfigError, match="history_url"):
        History(url, writable=True)
    with pytest.raises(ValidationError, match="history_url"):
        TrustConfig(history_url=url)
