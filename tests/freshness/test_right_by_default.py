"""Tables that a plain `max` would misjudge, each through a real scan under default settings."""

from datetime import UTC, datetime

import pytest

from tests.databases.warehouses import utc


def test_the_finding_says_which_rule_chose_the_clock(shop):
    columns = {"expires_at": "timestamptz", "updated_at": "timestamp", "loaded_at": "text"}
    shop.warehouse.create_rows("t", columns, [(shop.ago(1), shop.ago(1), shop.ago(720))])

    finding = shop.finding()

    assert finding["state"] == "STALE"
    assert "loaded_at (the loader's own column)" in finding["detail"]


@pytest.mark.parametrize(
    ("rows", "state", "hours"),
    [
        ([(1, None)], "FRESH", 1),
        ([(1, None), (300, 200)], "FRESH", 1),
        ([(100, None), (300, 200)], "STALE", 100),
        ([(300, None), (300, 200)], "STALE", 200),
        ([(1, 200)], "STALE", 200),
    ],
)
def test_a_row_that_was_never_changed_is_as_new_as_its_creation(shop, rows, state, hours):
    cells = [[age and shop.ago(age) for age in row] for row in rows]
    shop.warehouse.create_rows("t", {"created_at": "timestamp", "updated_at": "timestamp"}, cells)

    finding = shop.finding()

    assert (finding["state"], finding["data_time"]) == (state, f"{utc(shop.ago(hours)):%FT%T}Z")


@pytest.mark.parametrize(
    ("column", "kind", "never"),
    [
        ("updated_at", "timestamp", "1970-01-01 00:00:00"),
        ("updated_at", "text", ""),
        ("updated_at", "text", "0001-01-01T00:00:00Z"),
        ("updated_at", "bigint", 0),
        ("imported_at", "timestamp", None),
    ],
)
@pytest.mark.parametrize("name", ["t", "v"])
def test_a_row_whose_clock_was_never_set_is_as_new_as_its_creation(shop, column, kind, never, name):
    once = int(utc(shop.ago(200)).timestamp()) if kind == "bigint" else shop.ago(200)
    rows = [(shop.ago(1), never), (shop.ago(300), once)]
    shop.warehouse.create_rows("t", {"created_at": "timestamp", column: kind}, rows)
    shop.warehouse.execute("CREATE VIEW v AS SELECT *, current_date IS NULL AS flag FROM t")

    assert shop.condition(name) == "FRESH"


@pytest.mark.parametrize("kind", ["timestamp", "text"])
@pytest.mark.parametrize(
    ("column", "days", "state"),
    [("date", 1, "FRESH"), ("date", 3, "STALE"), ("load_date", 1, "STALE")],
)
def test_a_day_that_is_stored_as_its_midnight_is_a_day(shop, kind, column, days, state):
    shop.world.now = shop.world.now.replace(hour=13)
    shop.warehouse.create("t", kind, f"{shop.ago(24 * days)[:10]} 00:00:00", column=column)

    assert shop.finding()["state"] == state


@pytest.mark.parametrize(
    ("column", "value", "cadence", "state"),
    [
        ("month", "2026-09-01", "monthly", "FRESH"),
        ("month", "2026-08-01", "monthly", "STALE"),
        ("month", "2026-10-01", "daily", "STALE"),
        ("week_start", "2026-10-05", "weekly", "FRESH"),
        ("week_start", "2026-09-28", "weekly", "STALE"),
        ("week_end", "2026-10-05", "weekly", "STALE"),
    ],
)
def test_a_roll_up_counts_until_its_period_ends(shop, column, value, cadence, state):
    shop.world.now = utc("2026-10-15 12:00")
    shop.warehouse.create("t", "date", value, column=column)

    assert shop.finding(cadence=cadence, column=column)["state"] == state


def test_a_healthy_table_with_one_future_time_is_not_broken(shop):
    shop.create("t", 1)
    shop.finding(write=True)
    shop.execute("INSERT INTO t VALUES ('2207-01-01 00:00:00')")

    finding = shop.finding()

    assert (finding["reason"], finding["role"]) == ("future_values", None)


def test_a_birth_date_never_reaches_the_catalog(shop):
    columns = {"birth_date": "date", "loaded_at": "bigint"}
    shop.warehouse.create_rows("t", columns, [("1987-06-05", int(shop.world.now.timestamp()))])
    shop.warehouse.create("alone", "date", "1987-06-05", column="birth_date")

    assert [shop.condition(each, write=True) for each in ("t", "alone")] == ["FRESH", "no_column"]
    assert "1987-06" not in str(shop.world.hub.changes)


def test_suggest_studies_the_column_that_the_monitor_reads(shop):
    columns = {"created_at": "timestamp", "_fivetran_synced": "timestamp"}
    rows = [(shop.ago(hours), shop.ago(hours // 24 * 24)) for hours in range(500)]
    shop.warehouse.create_rows("t", columns, rows)
    shop.world.table(shop.warehouse.urn("t"), None, tags=())

    output = shop.world.run("suggest", "*.t").stdout

    assert "Learned from column _fivetran_synced" in output
    assert "column:" not in output


def test_a_view_of_the_clock_over_a_dead_table_is_not_fresh(shop):
    shop.create("dead", 720)
    shop.execute("CREATE VIEW t AS SELECT current_timestamp AS loaded_at FROM dead")

    assert shop.condition() == "moving_clock"


def test_a_short_load_is_stale_from_the_last_real_load_until_the_next(shop):
    shop.create("t", 1, *[hours for hours in range(48, 200, 24) for _ in range(200)])

    short = shop.finding(write=True)
    changes = len(shop.world.hub.changes)
    shop.execute(f"INSERT INTO t VALUES ('{shop.ago(0)}')")
    shop.finding(write=True)

    assert (short["state"], short["data_time"]) == ("STALE", f"{utc(shop.ago(48)):%FT%T}Z")
    assert "short load" in short["detail"]
    assert len(shop.world.hub.changes) == changes, "Another stray row is no news."
    shop.execute(f"INSERT INTO t SELECT '{shop.ago(0)}' FROM t LIMIT 10")
    assert shop.condition() == "FRESH"


def test_a_stray_row_after_a_load_that_is_not_due_changes_nothing(shop):
    shop.create("t", 1, *[hours for hours in range(20, 200, 24) for _ in range(200)])

    assert shop.condition() == "FRESH"


@pytest.fixture
def reader(on_postgres):
    """The monitor logs in as this user, who owns nothing."""
    database = on_postgres.warehouse.database
    on_postgres.execute(f"CREATE USER {database.name} PASSWORD 'pw'")
    on_postgres.execute("ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC")
    on_postgres.world.database["url"] = database.url_for(database.name, "pw")
    return database.name


def secure(shop, policy):
    shop.execute(f"ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t {policy}")


@pytest.mark.parametrize(
    ("policy", "ages", "expected"),
    [
        ("USING (loaded_at < now() - interval '2 days')", [1, 99], "hidden_rows"),
        ("USING (false)", [1], "hidden_rows"),
        ("TO postgres USING (true)", [1], "hidden_rows"),
        ("USING (loaded_at IS NOT NULL)", [1, 99], "FRESH"),
        ("USING (true)", [99], "STALE"),
        ("USING (true)", [], "empty_table"),
    ],
)
def test_rows_that_a_policy_may_hide_are_not_judged(on_postgres, reader, policy, ages, expected):
    on_postgres.create("t", *ages)
    secure(on_postgres, policy)

    assert on_postgres.condition() == expected


def test_a_policy_counts_only_for_the_role_that_it_binds(on_postgres, reader):
    on_postgres.create("t", 99)
    secure(on_postgres, "USING (loaded_at IS NOT NULL)")
    on_postgres.execute("""
        CREATE VIEW as_owner AS SELECT * FROM t;
        CREATE VIEW as_us WITH (security_invoker) AS SELECT * FROM t
    """)

    assert list(map(on_postgres.condition, ["as_owner", "as_us"])) == ["STALE", "hidden_rows"]
    on_postgres.execute(f"ALTER USER {reader} BYPASSRLS")
    assert on_postgres.condition() == "STALE"


@pytest.mark.parametrize("zero", ["1970-01-01 00:00:00", "1969-12-31 19:00", "1970-01-01 09:00"])
def test_zero_dates_are_no_load(shop, zero):
    shop.warehouse.create("t", "timestamp", zero)

    assert shop.finding()["state"] == "UNMEASURED"


@pytest.mark.parametrize(
    ("stored", "now", "expected"),
    [
        (["01:59", "01:18"], "06:20", "ambiguous_time"),
        (["01:59", "01:58"], "07:05", "ambiguous_time"),
        (["01:20"], "05:25", "FRESH"),
        (["01:20"], "05:50", "STALE"),
        (["01:20"], "06:50", "STALE"),
        (["00:20"], "06:20", "STALE"),
    ],
)
def test_a_repeated_hour_gives_a_verdict_only_if_both_passes_agree(shop, stored, now, expected):
    shop.world.now = utc(f"2025-11-02 {now}")
    shop.warehouse.create("t", "timestamp", *(f"2025-11-02 {each}:00" for each in stored))

    assert shop.condition(cadence="15m", timezone="America/New_York") == expected


@pytest.mark.parametrize("column_type", ["real", "datetime", "text"])
@pytest.mark.parametrize("others", [[], ["2019-01-01 00:00:00"]])
def test_julian_days_give_the_true_newest_time(on_sqlite, column_type, others):
    on_sqlite.world.now = datetime(2026, 3, 2, 12, tzinfo=UTC)
    on_sqlite.warehouse.create("t", column_type, *others, column="loaded_at")
    on_sqlite.execute("INSERT INTO t VALUES (julianday('2026-03-02 06:00')), (2460000.5)")

    finding = on_sqlite.finding()

    assert (finding["state"], finding["data_time"]) == ("FRESH", "2026-03-02T06:00:00Z")


@pytest.mark.parametrize(
    "text",
    ["2026-03-10 06:00:00 +0000 UTC", "2026-03-09 20:00 Pacific/Honolulu", "10 Mar 2026 06:00 GMT"],
)
def test_text_that_gives_its_zone_is_read(shop, text):
    shop.world.now = utc("2026-03-10 12:00")
    shop.warehouse.create("t", "text", "2026-03-10 05:00:00", text, column="loaded_at")

    assert shop.finding()["data_time"] == "2026-03-10T06:00:00Z"


def test_a_query_answers_for_a_dataset_that_is_no_table(shop):
    shop.create("events_1", 99)
    shop.create("events_2", 1)
    shards = "SELECT loaded_at FROM events_1 UNION ALL SELECT loaded_at FROM events_2"

    assert shop.condition("events", query=f"SELECT max(loaded_at) FROM ({shards}) s") == "FRESH"
    assert shop.condition("events") == "missing_table"
