"""`doctor` finds a history or a ledger that could be read but not written."""

from contextlib import closing

import pytest
from click.testing import CliRunner

from datahub_freshness_action.cli.main import main
from datahub_freshness_action.storage.database import Storage, StorageUnusable
from datahub_freshness_action.trust.history.tables import SCHEMA


@pytest.fixture
def login(postgres):
    """One that has been granted nothing."""
    postgres.execute(f"CREATE USER {postgres.name} PASSWORD 'n0-rights'")
    postgres.execute("REVOKE CREATE ON SCHEMA public FROM public")
    return postgres.url_for(postgres.name, "n0-rights")


def may_write(url):
    with closing(Storage(url, SCHEMA, writable=False)) as storage:
        try:
            storage.check_right_to_write()
        except StorageUnusable:
            return False
    return True


def test_a_new_database_needs_the_right_to_create_tables(postgres, login):
    before = may_write(login)

    postgres.execute(f"GRANT CREATE ON SCHEMA public TO {postgres.name}")

    assert (before, may_write(login)) == (False, True)
    assert postgres.execute("SELECT 1 FROM pg_tables WHERE schemaname = 'public'") == []


def test_tables_that_exist_need_only_the_rights_to_change_them(postgres, login):
    with closing(Storage(postgres.url, SCHEMA, writable=True)) as owner:
        owner.migrate()
    answers = []

    for rights in ("SELECT, INSERT", "UPDATE, DELETE"):
        postgres.execute(f"GRANT {rights} ON ALL TABLES IN SCHEMA public TO {postgres.name}")
        answers.append(may_write(login))

    assert answers == [False, True]


def test_a_file_needs_a_place_where_its_folder_can_be_made(tmp_path):
    (tmp_path / "file").touch()

    answers = [may_write(f"sqlite:///{tmp_path}/{each}/history.db") for each in ("file", "new")]

    assert answers == [False, True]
    assert not (tmp_path / "new").exists()


def test_a_link_is_judged_by_where_it_leads(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "history.db").symlink_to(tmp_path / "file" / "history.db")

    assert not may_write(f"sqlite:///{tmp_path}/history.db")


def test_doctor_checks_the_default_history_where_learning_needs_it(world):
    file = world.config_file(history_url=None, learn=True)

    result = CliRunner().invoke(main, ["doctor", "-c", str(file)])

    assert "It can be read and written." in result.output


@pytest.mark.parametrize("feature", ["world", "trusting", "claiming"])
def test_doctor_asks_for_that_right_unless_the_file_is_a_readers(request, login, feature):
    doctor = ["doctor", "-c", str(request.getfixturevalue(feature).config_file(history_url=login))]

    writer, reader = (CliRunner().invoke(main, doctor + more) for more in ([], ["--reader"]))

    assert (writer.exit_code, "cannot be written" in writer.output) == (2, True)
    assert "cannot be written" not in reader.output
