import os
import pty
import select
import signal
import socket
import sqlite3
import subprocess
import sys
import termios
from contextlib import closing, suppress
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner
from datahub.configuration.config_loader import load_config_file

from datahub_freshness_action.cli.main import main
from datahub_freshness_action.common.pipeline_file import load_pipeline_file
from datahub_freshness_action.common.urns import dataset_urn
from datahub_freshness_action.sandbox.sandbox import Sandbox
from tests.support.postgres import PostgresServer
from tests.support.processes import Process, eventually

FILE = Path("freshness.yml")
SQLITE = "sqlite:///shop.db"
SECRET = "s3cret-word"


@pytest.fixture(autouse=True)
def _in_a_new_folder_with_no_variables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("DATAHUB_GMS_URL", "DATAHUB_GMS_TOKEN", "KAFKA_BOOTSTRAP_SERVER"):
        monkeypatch.delenv(name, raising=False)
    with closing(sqlite3.connect("shop.db")) as shop:
        shop.executescript("CREATE TABLE orders (loaded_at TIMESTAMP)")


@pytest.fixture
def shop(hub):
    catalogue(hub, "sqlite", "main.orders")
    return hub


@pytest.fixture
def nowhere():
    """A host and port of ours that refuse every connection."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{unused.getsockname()[1]}"


def catalogue(hub, platform, *names, env="PROD", instance=None):
    urn = f"urn:li:dataPlatform:{platform}"
    declared = {"instance": f"urn:li:dataPlatformInstance:({urn},{instance})"} if instance else {}
    for name in names:
        hub.put(
            dataset_urn(platform, name, env), "dataPlatformInstance", {"platform": urn} | declared
        )


def run(hub, *arguments, **variables):
    result = CliRunner().invoke(main, arguments, env=(hub.environment() if hub else {}) | variables)
    assert result.exit_code == 0 or isinstance(result.exception, SystemExit)
    assert SECRET not in result.output
    return result


def init(hub, *urls, options=(), **variables):
    return run(hub, "init", *(f"--database={url}" for url in urls), *options, **variables)


def written(path=FILE):
    assert SECRET not in path.read_text()
    return yaml.safe_load(path.read_text())["action"]["config"]


def assert_refused(result, words):
    assert result.exit_code == 2
    assert words in result.stderr
    assert not FILE.exists()


def words_of(result):
    return " ".join(result.output.split())


class Terminal:
    """`init` on a real terminal, which echoes what is typed unless it is told not to."""

    def __init__(self, **variables):
        self._keys, self._line = pty.openpty()
        self._process = subprocess.Popen(
            [Path(sys.executable).with_name("datahub-freshness"), "init"],
            env=os.environ | variables,
            stdin=self._line,
            stdout=self._line,
            stderr=self._line,
            start_new_session=True,
        )
        self.screen, self._answered = "", 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        os.close(self._keys)
        os.close(self._line)
        print(self.screen)

    def answer(self, question, text):
        eventually(lambda: question in self._read()[self._answered :])
        if "hidden" in question:
            eventually(lambda: not termios.tcgetattr(self._line)[3] & termios.ECHO)
        self._answered = len(self.screen)
        os.write(self._keys, f"{text}\n".encode())

    def wait(self):
        eventually(lambda: (self._read(), self._process.poll())[1] is not None, timeout=60)
        self._read()
        return self._process.returncode

    def _read(self):
        with suppress(OSError):
            while select.select([self._keys], [], [], 0)[0]:
                self.screen += os.read(self._keys, 65_536).decode(errors="replace")
        return self.screen


def test_the_file_is_short_checked_and_ready_to_scan(shop):
    result = init(shop, SQLITE)

    assert result.exit_code == 0
    assert written() == {
        "learn": True,
        "databases": [{"platform": "sqlite", "url": SQLITE, "timezone": "UTC"}],
    }
    assert len(FILE.read_text().splitlines()) <= 30
    assert "sqlite:main: It serves 1 dataset" in result.output
    assert "datahub-freshness scan -c freshness.yml" in result.output
    assert run(shop, "scan", "-c", "freshness.yml").exit_code == 3


@pytest.mark.parametrize(("kafka", "source"), [(True, "kafka"), (False, "datahub-cloud")])
def test_the_action_runs_on_the_file(kafka, source, tmp_path):
    with Sandbox(kafka=kafka, token=SECRET) as hub:
        catalogue(hub, "sqlite", "main.orders")

        assert init(hub, SQLITE).exit_code == 0

        assert written()
        assert f"type: {source}" in FILE.read_text()
        command = ("datahub-actions", "actions", "-c", FILE)
        with Process(*command, log_path=tmp_path / "log", env=hub.environment()) as action:
            action.wait_for_log("Discovery walked")
            assert action.terminate(signal.SIGTERM) == 0


def test_it_lists_what_it_found_and_what_it_left_out(shop):
    catalogue(shop, "postgres", "crm.public.a", "crm.sales.b", "crm.sales.c.2024", "public.d")
    catalogue(shop, "dbt", "crm.public.a")
    catalogue(shop, "kafka", "clicks", "views")

    shown = words_of(init(shop, SQLITE))

    assert "2 databases to measure. postgres:crm 3 datasets sqlite:main 1 dataset" in shown
    assert "kafka 2 datasets No engine reads this platform." in shown
    assert "dbt 1 dataset dbt's nodes are measured through their tables." in shown
    assert "postgres 1 dataset The names hold no database." in shown
    assert "for want of a URL: postgres:crm." in shown


def test_a_password_goes_to_a_variable_and_the_check_does_not_wait_for_it(hub, postgres_server):
    with postgres_server.temporary_database("init_shop") as database:
        catalogue(hub, "postgres", "init_shop.public.orders")

        result = init(hub, database.url)

        assert result.exit_code == 0
        assert PostgresServer.PASSWORD not in FILE.read_text() + result.output
        assert "export POSTGRES_INIT_SHOP_PASSWORD=..." in result.output
        assert "POSTGRES_INIT_SHOP_PASSWORD" not in os.environ
        exported = {"POSTGRES_INIT_SHOP_PASSWORD": PostgresServer.PASSWORD}
        assert run(hub, "doctor", "-c", "freshness.yml", **exported).exit_code == 0


@pytest.mark.parametrize(
    ("typed", "variables", "keys", "to_export"),
    [
        ("{with_password}", {}, {"url": "{bare}", "password": "${{POSTGRES_CRM_PASSWORD}}"}, True),
        (
            "{with_password}",
            {"POSTGRES_CRM_PASSWORD": "another"},
            {"url": "{bare}", "password": "${{POSTGRES_CRM_PASSWORD_2}}"},
            True,
        ),
        (
            f"postgresql://me:{SECRET}:@%2F@{{host}}/crm?sslmode=disable",
            {},
            {"url": "{bare}?sslmode=disable", "password": "${{POSTGRES_CRM_PASSWORD}}"},
            True,
        ),
        (f"{{bare}}?options={SECRET}", {}, {"url": "${{POSTGRES_CRM_URL}}"}, True),
        (f"postgresql://me:%20{SECRET}@{{host}}/crm", {}, {"url": "${{POSTGRES_CRM_URL}}"}, True),
        ("{with_password}", {"MINE": "{with_password}"}, {"url": "${{MINE}}"}, False),
        ("${{MINE}}", {"MINE": "{with_password}"}, {"url": "${{MINE}}"}, False),
        (
            "postgresql://me:${{MINE}}@{host}/crm",
            {"MINE": SECRET},
            {"url": "{bare}", "password": "${{MINE}}"},
            False,
        ),
    ],
)
def test_no_secret_reaches_the_file(hub, nowhere, typed, variables, keys, to_export):
    catalogue(hub, "postgres", "crm.public.a")
    parts = {
        "host": nowhere,
        "bare": f"postgresql://me@{nowhere}/crm",
        "with_password": f"postgresql://me:{SECRET}@{nowhere}/crm",
    }

    def filled(texts):
        return {key: text.format(**parts) for key, text in texts.items()}

    result = init(hub, typed.format(**parts), **filled(variables))

    named = {"database": "crm"} if keys["url"].startswith("$") else {}
    entry = {"platform": "postgres", "timezone": "UTC"} | named | filled(keys)
    assert written()["databases"] == [entry]
    assert ("export " in result.output) == to_export
    assert "ok       config" in result.output


def test_a_database_that_is_down_is_a_problem_and_the_file_stays(hub, nowhere):
    catalogue(hub, "postgres", "crm.public.a")

    result = init(hub, f"postgresql://{nowhere}/crm")

    assert result.exit_code == 2
    assert "datahub-freshness doctor -c freshness.yml" in result.output
    assert written()


def test_a_url_with_no_database_stands_for_the_whole_server(hub, nowhere):
    catalogue(hub, "mysql", "crm.a", "shop.a")

    result = init(hub, f"mysql://me@{nowhere}")

    assert [entry["database"] for entry in written()["databases"]] == ["*"]
    assert "It serves 2 datasets" in result.output
    assert "want of a URL" not in result.output


def test_instances_and_environments_each_get_an_entry(shop):
    catalogue(shop, "sqlite", "main.orders", env="DEV")
    catalogue(shop, "sqlite", "eu.west.main.orders")
    catalogue(shop, "sqlite", "main.main.orders", instance="main")
    names = ["sqlite:main", "sqlite:main (DEV)", "sqlite:eu.west.main", "sqlite:main.main"]

    assert_refused(init(shop, SQLITE), "the URL fits sqlite:")
    result = init(shop, *(f"{name}={SQLITE}" for name in names))

    places = [(each.get("platform_instance"), each.get("env")) for each in written()["databases"]]
    assert places == [(None, None), (None, "DEV"), ("eu.west", None), ("main", None)]
    assert result.output.count("It serves 1 dataset") == 4


@pytest.mark.parametrize(
    "name",
    [
        *("it's", 'a "b"', "${HOME}", "a${b", "a$b", "{a}", "a\nlearn: false", "a\x1b[2J", "a\\n"),
        *("a: b #c", "no", "007", "2024-13-01", "a=b", "é\u2028字", "a,(b)", "-", "&a"),
    ],
)
def test_an_odd_name_is_read_back_as_it_is_in_the_catalog(hub, name, monkeypatch):
    catalogue(hub, "sqlite", f"{name}.main.orders")
    monkeypatch.setenv("DATAHUB_GMS_URL", hub.url)

    result = init(hub, SQLITE)

    assert "It serves 1 dataset" in result.output
    assert result.output.replace("\n", "").isprintable()
    ours, frameworks = load_pipeline_file(FILE).action.config, load_config_file(FILE)
    assert ours == frameworks["action"]["config"]
    assert ours["databases"][0]["platform_instance"] == name


@pytest.mark.parametrize("name", ["$HOME", " a", "a\n", "\\${a}"])
def test_a_name_that_no_file_can_hold_is_left_out(hub, name):
    catalogue(hub, "sqlite", f"{name}.main.orders")

    result = init(hub, SQLITE)

    assert_refused(result, "No file was written")
    assert "A pipeline file cannot hold" in result.output


@pytest.mark.parametrize(
    ("urls", "words"),
    [
        ([""], "expected a URL"),
        ([SECRET], "expected a URL"),
        ([f"host=db password={SECRET}"], "is not in the list"),
        ([f"postgresql://me:{SECRET}/x@db/crm"], "host and port cannot be read"),
        ([f"postgresql://me:{SECRET}%00@db/crm"], "stray character"),
        ([f"postgresql://me:{SECRET}\udcff@db/crm"], "stray character"),
        ([f"postgresql://me:{SECRET}@db/other"], "as in --database 'postgres:crm=URL'"),
        ([f"oracle://me:{SECRET}@db/crm"], "start with postgresql://, sqlite://"),
        ([f"postgres:crm={SQLITE}"], "starts with postgresql://"),
        ([f"postgresql://${{ME}}:{SECRET}@db/crm"], "only the whole URL or its password"),
        ([f"jdbc:postgresql://db/crm?password={SECRET}"], "leave out `jdbc:`"),
        (["postgres:crm=jdbc:postgresql://db/crm"], "leave out `jdbc:`"),
        (["sqlite://"], "must name a file"),
        (["${NOT_EXPORTED}"], "NOT_EXPORTED is not set"),
        ([SQLITE, SQLITE], "number 2: sqlite:main has a URL already"),
        ([], "There is no terminal"),
    ],
)
def test_a_bad_url_is_explained_and_not_repeated(shop, urls, words):
    catalogue(shop, "postgres", "crm.public.a")

    assert_refused(init(shop, *urls), words)


@pytest.mark.parametrize("rest", [f"me:{SECRET}@db/crm", f"db/crm?user=me&password={SECRET}"])
def test_a_url_without_its_option_is_not_repeated(shop, rest):
    result = run(shop, "init", f"postgresql://{rest}")

    assert_refused(result, "unexpected extra argument")


@pytest.mark.parametrize(
    ("file", "name"), [("freshness.yml", "freshness"), ("crm $eu.yml", "crm-eu"), ("1.yml", "1")]
)
def test_the_pipeline_is_named_after_its_file(shop, file, name):
    init(shop, SQLITE, options=["-c", file])

    assert yaml.safe_load(Path(file).read_text())["name"] == name


def test_a_second_team_does_not_get_the_name_of_a_pipeline_that_writes(shop):
    init(shop, SQLITE)
    run(shop, "scan", "-c", "freshness.yml", "--write")
    FILE.rename("theirs.yml")

    result = init(shop, SQLITE)

    assert yaml.safe_load(FILE.read_text())["name"] == "freshness-2"
    assert "If it replaces that one, set `name: freshness`" in result.output


@pytest.mark.parametrize("options", ["", "?options=x"])
def test_status_keeps_to_the_files_database_without_its_password(hub, nowhere, options):
    catalogue(hub, "postgres", "crm.public.a", "shop.public.b")
    init(hub, f"postgresql://me:{SECRET}@{nowhere}/crm{options}")

    result = run(hub, "status", "-c", "freshness.yml", "--format", "json")

    assert ("crm.public.a" in result.stdout, "shop.public.b" in result.stdout) == (True, False)


def test_status_takes_no_database_from_the_default_of_a_variable(hub):
    catalogue(hub, "duckdb", "crm.main.a", "shop.main.b")
    entry = {"platform": "duckdb", "url": "duckdb:///${DB:-data/shop.duckdb}", "timezone": "UTC"}
    config = {"databases": [entry], "notify": [{"type": "slack", "url": "${NOT_EXPORTED}"}]}
    file = {"name": "f", "datahub": {"server": hub.url, "token": hub.token}}
    Path("f.yml").write_text(
        yaml.safe_dump(file | {"action": {"type": "freshness", "config": config}})
    )

    result = run(hub, "status", "-c", "f.yml", "--format", "json", DB="crm.duckdb")

    assert "crm.main.a" in result.stdout


def test_trouble_with_datahub_is_explained_in_terms_of_the_command(hub, nowhere):
    assert_refused(init(None, SQLITE), "Export DATAHUB_GMS_URL, or give --server")
    assert_refused(init(None, SQLITE, options=["--server=hub"]), "--server: expected an address")
    assert_refused(init(None, SQLITE, DATAHUB_GMS_URL=f"http://{nowhere}"), "cannot be reached")
    assert_refused(init(hub, SQLITE), "shows no dataset")
    with Sandbox(token="right") as guarded:
        assert_refused(init(guarded, SQLITE, DATAHUB_GMS_TOKEN=SECRET), "Set `DATAHUB_GMS_TOKEN`")


def test_a_typed_address_is_written_out_unless_it_has_a_password(shop):
    init(None, SQLITE, options=["--server", shop.url])
    with_login = shop.url.replace("//", f"//me:{SECRET}@")
    result = init(None, SQLITE, options=["--server", with_login, "-c", "other.yml"])

    assert f"server: {shop.url}\n" in FILE.read_text()
    assert written(Path("other.yml"))
    assert "export DATAHUB_GMS_URL=..." in result.output


@pytest.mark.parametrize("make", [Path.touch, Path.mkdir, lambda path: path.symlink_to("absent")])
def test_a_name_that_is_taken_stops_it_before_anything_else(shop, make):
    make(FILE)

    result = init(shop, SQLITE)

    assert result.exit_code == 2
    assert "never overwrites" in result.stderr
    assert not shop.requests
    assert not Path("absent").exists()


@pytest.mark.parametrize("is_link", [False, True])
def test_a_file_that_appears_meanwhile_is_not_overwritten(shop, is_link):
    theirs = Path("theirs.yml")
    theirs.write_text("theirs")
    shop.before("scroll", lambda: FILE.symlink_to(theirs) if is_link else theirs.rename(FILE))

    assert "never overwrites" in init(shop, SQLITE).stderr
    assert FILE.read_text() == "theirs"


@pytest.mark.parametrize("path", ["absent/a.yml", "shop.db/a.yml", "a" * 300])
def test_a_place_where_no_file_can_be_is_explained(shop, path):
    assert_refused(init(shop, SQLITE, options=["-c", path]), "Name another file with -c")


def test_dbts_manifest_is_found_and_named_relative_to_the_file(shop):
    for folder in ("target", "conf"):
        Path(folder).mkdir()
    for manifest in ("target/manifest.json", "mine.json"):
        Path(manifest).write_text('{"nodes": {}, "sources": {}}')

    init(shop, SQLITE, options=["-c", "conf/a.yml"])
    init(shop, SQLITE, options=["-c", "b.yml", "--dbt-manifest", "mine.json"])

    assert written(Path("conf/a.yml"))["dbt_manifest"] == "../target/manifest.json"
    assert written(Path("b.yml"))["dbt_manifest"] == "mine.json"
    assert_refused(init(shop, SQLITE, options=["--dbt-manifest", "absent"]), "does not exist")


def test_the_timezone_is_checked_and_written(shop):
    assert_refused(init(shop, SQLITE, options=["--timezone", "Mars"]), "--timezone")

    init(shop, SQLITE, options=["--timezone", "Europe/Paris"])

    assert written()["databases"][0]["timezone"] == "Europe/Paris"


def test_on_a_terminal_it_asks_hides_secrets_and_asks_again_after_a_mistake(nowhere):
    with Sandbox(token=f"{SECRET}-token") as hub, Terminal() as terminal:
        catalogue(hub, "mysql", "crm.a", "crm.b", "crm.c", "crm.d", "hr.a")
        catalogue(hub, "postgres", "old.public.a", "old.public.b", "old.public.c")
        catalogue(hub, "sqlite", "main.orders", "main.other")

        terminal.answer("DataHub's address", hub.url)
        terminal.answer("token (hidden)", hub.token)
        terminal.answer("URL (hidden)", SECRET)
        terminal.answer("URL (hidden)", f"mysql://me:{SECRET}@{nowhere}")
        terminal.answer("Use it for all 2", "")
        terminal.answer("URL (hidden)", "")
        terminal.answer("URL:", SQLITE)
        terminal.wait()

    assert SECRET not in terminal.screen
    assert "That cannot be used: expected a URL" in terminal.screen
    assert "export DATAHUB_GMS_TOKEN=..." in terminal.screen
    assert "export MYSQL_PASSWORD=..." in terminal.screen
    assert [entry["platform"] for entry in written()["databases"]] == ["mysql", "sqlite"]


@pytest.mark.parametrize(("typed", "words"), [("", "was skipped"), ("\x04", "Interrupted")])
def test_skipping_everything_or_giving_up_leaves_no_file(shop, typed, words):
    with Terminal(**shop.environment()) as terminal:
        terminal.answer("URL:", typed)

        assert terminal.wait() == 2
    assert words in terminal.screen
    assert not FILE.exists()
