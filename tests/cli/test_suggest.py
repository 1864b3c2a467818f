import json
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from datahub_freshness_action.common.urns import dataset_urn

NOW = datetime(2026, 3, 10, 12, tzinfo=UTC)
DAILY = [NOW - timedelta(days=n, hours=6, minutes=n * 7 % 40) for n in range(42)]
WEEKDAYS = [each for each in DAILY if each.weekday() < 5]


@pytest.fixture(autouse=True)
def _at_noon(world):
    world.now = NOW


def fill(world, name, *, tags=(), **columns):
    table, *names = ('"' + each.replace('"', '""') + '"' for each in (name, *columns))
    rows = zip(*columns.values(), strict=True)
    cells = [cell if isinstance(cell, int) else str(cell) for row in rows for cell in row]
    terms = [f"({', '.join('?' * len(names))})"] * (len(cells) // len(names))
    world.sql(f"CREATE TABLE {table} ({', '.join(names)})")
    world.sql(f"INSERT INTO {table} VALUES {', '.join(terms)}", *cells)
    world.table(name, None, tags=tags)


def suggest(world, *arguments, **config):
    result = world.run("suggest", "--now", world.now.isoformat(), *arguments, **config)
    assert result.exit_code == 0, result.output
    return yaml.safe_load(result.stdout)["rules"], result.stdout


def shifted(days):
    return [each + timedelta(days=days) for each in DAILY]


@pytest.mark.parametrize(
    "stored",
    [
        str,
        lambda t: f"{t:%Y-%m-%dT%H:%M:%SZ}",
        lambda t: int(t.timestamp()),
        lambda t: int(t.timestamp() * 1000),
        lambda t: t.date(),
        lambda t: int(f"{t:%Y%m%d}"),
    ],
)
def test_pasting_the_rules_makes_the_dataset_measured_and_nothing_is_written(world, stored):
    made = [stored(each) for each in DAILY]
    fill(world, "orders", birth_date=shifted(-9000), ships_at=shifted(30), made_at=made)

    rules, text = suggest(world)

    assert [(r["platform"], r["column"], r["cadence"]) for r in rules] == [
        ("sqlite", "made_at", "1d")
    ]
    assert "Only from the events in column made_at. Check that it is loaded as often." in text
    assert world.finding("orders", rules=rules)["state"] == "FRESH"
    assert world.hub.requests["ingest"] == 0


@pytest.mark.parametrize(
    ("kind", "cell"),
    [
        ("timestamptz", "t"),
        ("timestamp", "t AT TIME ZONE 'UTC'"),
        ("date", "t::date"),
        ("text", "t::text"),
        ("bigint", "extract(epoch FROM t) * 1000"),
        ("text", "extract(epoch FROM t)::bigint::text"),
    ],
)
def test_postgres_tables_with_large_loads_get_their_rule(world, postgres, kind, cell):
    postgres.execute(f"CREATE TABLE orders (loaded_at {kind}, due_on date DEFAULT 'infinity')")
    postgres.execute(
        f"INSERT INTO orders SELECT {cell} FROM (SELECT d + n * interval '1s' AS t "
        "FROM unnest(%s::timestamptz[]) d, generate_series(1, 300) n) AS loads",
        [DAILY[:15]],
    )
    urn = world.table(dataset_urn("postgres", f"{postgres.name}.public.orders"), None, tags=())
    world.database = {"platform": "postgres", "url": postgres.url, "timezone": "UTC"}

    rules, _ = suggest(world)

    assert [(rule.get("column"), rule["cadence"]) for rule in rules] == [(None, "1d")]
    assert world.finding(urn, rules=rules)["state"] == "FRESH"


@pytest.mark.parametrize("loads", [WEEKDAYS, [each.date() for each in WEEKDAYS]])
def test_a_weekday_load_is_fresh_on_sunday_and_stale_when_monday_is_missed(world, loads):
    fill(world, "orders", loaded_at=loads[2:])
    world.now = datetime(2026, 3, 8, 23, tzinfo=UTC)

    rules, _ = suggest(world)

    assert world.finding("orders", rules=rules)["state"] == "FRESH"
    world.advance("2d")
    assert world.finding("orders", rules=rules)["state"] == "STALE"


def test_only_the_keys_that_are_lacking_are_proposed(world):
    fill(world, "a", tags=["daily_refresh"], packed_at=DAILY, ordered_at=shifted(-1))
    fill(world, "b", loaded_at=DAILY)
    world.table("measured")

    rules, _ = suggest(world, rules=[{"match": "*.b", "grace": "5h"}])

    assert rules == [
        {"match": "shop.main.a", "platform": "sqlite", "column": "packed_at"},
        {"match": "shop.main.b", "platform": "sqlite", "cadence": "1d"},
    ]


@pytest.mark.parametrize(
    ("keeps", "cadence"),
    [
        (lambda t: True, "1h"),
        (lambda t: t.hour not in (1, 2), "6h"),
        (lambda t: t.weekday() < 5, "0 23 * * 1-5 UTC"),
    ],
)
def test_a_pause_every_night_or_weekend_does_not_alarm(world, keeps, cadence):
    hours = (NOW - timedelta(hours=n) for n in range(24 * 28))
    fill(world, "orders", loaded_at=list(filter(keeps, hours)))

    [rule], _ = suggest(world)

    assert rule["cadence"] == cadence


def test_a_dead_table_is_said_to_be_stale(world):
    fill(world, "orders", loaded_at=DAILY[5:20] + DAILY[21:])

    _, text = suggest(world)

    assert "Learned from column loaded_at: 36 loads in 36d. It is STALE now." in text


def test_a_rule_pins_just_what_learning_finds(world):
    fill(world, "orders", loaded_at=WEEKDAYS)

    rules, text = suggest(world)

    learned, pinned = world.finding("orders", learn=True), world.finding("orders", rules=rules)
    assert learned["due_at"] == pinned["due_at"]
    assert len(text.splitlines()) == 5


def test_no_rule_comes_from_the_minutes_between_events(world):
    fill(world, "clicks", clicked_at=[NOW - timedelta(minutes=20 * n) for n in range(900)])

    rules, text = suggest(world)

    assert rules == []
    assert "No rule (event_time): sqlite:shop.main.clicks" in text


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ({"loaded_at": DAILY[:4]}, "thin"),
        ({"loaded_at": [DAILY[n] for n in (0, 1, 5, 6, 7, 18, 21, 33, 40)]}, "irregular"),
        ({"birth_date": shifted(-9000)}, "only dates about its subject"),
        ({"wedding_date": shifted(-9000)}, "dormant"),
        ({"label": ["x"]}, "No column has the type"),
    ],
)
def test_it_declines_with_the_reason(world, columns, reason):
    fill(world, "orders", **columns)

    rules, text = suggest(world)

    assert rules == []
    assert reason in text


@pytest.mark.parametrize(
    "name", ["a*", "a[b]", "a\n- match: '*'", "a\u2028b: \x1b[2J", "${HOME}", "é #: ", 'a"b']
)
def test_an_awkward_name_matches_itself_alone_and_stays_in_its_comment(world, name):
    fill(world, name, **{f"{name} loaded_at": DAILY, "birth_date": shifted(-9000)})
    world.table("ab", tags=())

    rules, text = suggest(world)

    assert len(rules) == 1
    assert text.replace("\n", "").isprintable()
    assert world.finding(name, rules=rules)["state"] == "FRESH"
    assert world.finding("ab", rules=rules)["reason"] == "no_cadence"


def manifest(world, **source):
    path = world.directory / "manifest.json"
    place = {"database": "MAIN", "schema": "MAIN", "identifier": "Orders"}
    path.write_text(json.dumps({"sources": {"source.shop.orders": place | source}}))
    return path


@pytest.mark.parametrize("field", ["SEEN", '"seen"', "seen::timestamp", "CAST(seen AS date)"])
@pytest.mark.parametrize("nested", [False, True])
def test_dbt_names_the_column_and_its_filter_is_only_a_comment(world, field, nested):
    fill(world, "orders", loaded_at=DAILY, seen=DAILY)
    loading = {"loaded_at_field": field, "freshness": {"filter": "x > 1\nor y"}}
    path = manifest(world, **({"config": loading} if nested else loading))

    [rule], text = suggest(world, "--dbt-manifest", path)

    assert rule["column"].lower() == "seen"
    assert "filter" not in rule
    assert r'"filter": "x > 1\nor y"}' in text


@pytest.mark.parametrize(
    ("said", "named"),
    [
        ({"loaded_at_field": "coalesce(seen, loaded_at)"}, "is an expression"),
        ({"loaded_at_query": "SELECT max(seen)\nFROM {{ this }}"}, "has a loaded_at_query"),
    ],
)
def test_sql_in_dbt_is_named_with_a_rule_that_works_once_it_is_pasted(world, said, named):
    fill(world, "orders", loaded_at=DAILY, seen=shifted(-3))
    path = manifest(world, relation_name='"main"."orders"', **said)

    rules, text = suggest(world, "--dbt-manifest", path)
    explained = world.run("explain", "*.orders", dbt_manifest=str(path)).stdout

    [pasted] = (
        line.removeprefix("#   ") for line in text.splitlines() if line.startswith("#   - ")
    )
    assert named in text
    assert named in explained
    assert pasted in explained
    assert world.finding("orders", rules=rules)["state"] == "FRESH"
    assert world.finding("orders", rules=rules + yaml.safe_load(pasted))["state"] == "STALE"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot be read"),
        (b"{", "not valid JSON at line 1"),
        (b"\xff\x80\x80", "not JSON text"),
        (b'{"results": []}', "sources is missing"),
        (b'{"sources": {"a": 1}}', "sources.a is of the wrong type"),
    ],
)
def test_a_bad_manifest_is_a_clear_error(world, content, cause):
    path = world.directory / "manifest.json"
    if content:
        path.write_bytes(content)

    result = world.run("suggest", "--dbt-manifest", path)

    assert result.exit_code == 2
    assert cause in result.stderr


def test_a_glob_that_fits_nothing_is_an_error(world):
    assert "fits no dataset" in world.run("suggest", "nope*").stderr


def test_the_taxi_sample_gets_rules_that_find_its_broken_pipeline(world, public_data):
    world.now = datetime(2019, 4, 1, 12, tzinfo=UTC)
    world.database["url"] = f"sqlite:///{public_data}/nyc-taxi/nyc_taxi_pipeline.db"
    for name in ("raw_trips", "staging_trips", "mart_daily_summary"):
        world.table(name, None, tags=())

    rules, _ = suggest(world)

    assert world.finding("mart_daily_summary", rules=rules)["state"] == "STALE"
