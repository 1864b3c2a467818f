"""A text is tried on the schema, the rows, profiles, the freshness record and lineage."""

from datetime import timedelta

import pytest

from datahub_freshness_action.claims.decide.limits import OverLimit
from datahub_freshness_action.claims.trial.judge import Statement
from datahub_freshness_action.common.urns import dataset_urn
from datahub_freshness_action.databases.usage import queries_sent
from tests.claims.trial_support import ORDERS, Court
from tests.support.world import STAMP

YES, NO, HELD = "SUPPORTED", "CONTRADICTED", "UNSUPPORTED"
PII = {"globalTags": {"tags": [{"tag": "urn:li:tag:Has_PII"}]}}


def queries():
    return sum(queries_sent().values())


def limited(court, **limits):
    return court.judge({"databases": [court.world.database | limits]})


def test_each_kind_of_sentence_is_settled_by_its_evidence(court):
    court.table("customers", {"id": "INTEGER"}, [(1,), (2,)])
    cases = [
        ("order_id", "Unique and never null.", YES),
        ("customer_id", "Always unique.", NO),
        ("amount", "Never null.", NO),
        ("amount", "Never null when status is completed.", YES),
        ("amount", "Between 10 and 20.", YES),
        ("amount", "Between 0 and 15.", NO),
        ("amount", "Stored as a string.", NO),
        ("order_date", "Stored as a date.", YES),
        ("status", "One of `completed` or `returned`.", NO),
        ("status", "A boolean flag.", HELD),
        ("order_id", "A boolean flag.", NO),
        ("order_date", "Exactly 10 characters long.", YES),
        ("status", "Always starts with `comp`.", NO),
        ("order_date", r"Matches `^\d{4}-\d\d-\d\d$`.", YES),
        ("order_date", r"Matches the regex `^\d{8}$`.", NO),
        ("order_date", r"Matches `^\d+$`.", HELD),
        ("order_date", "Stored as a string in MM/DD/YYYY format.", NO),
        ("order_date", "This is a TIMESTAMP column.", HELD),
        ("order_date", "Data type: date (stored as text).", YES),
        ("order_date", "Never in the future.", YES),
        ("customer_id", "Foreign key to customers.id.", YES),
        ("order_id", "Foreign key to customers.id.", NO),
        ("order_id", "Foreign key to clients.id.", HELD),
        ("nothing", "Anything.", NO),
        (None, "One row per order.", YES),
        (None, "One row per customer_id.", NO),
        (None, "Contains only completed orders.", NO),
        (None, "Contains only finalized orders.", HELD),
        (None, "Excludes completed orders.", NO),
        (None, "Excludes cancelled orders.", YES),
        (None, "Join to `customers` for names.", YES),
        (None, "Join to `dim_customer` for names.", HELD),
        (None, "See `order_lines` for the items.", NO),
        (None, "See `runbooks` for the alerts.", HELD),
        (None, "Covers orders from 2020-01-01 to 2020-12-31.", YES),
        (None, "Covers orders from 2020-01-01 to 2020-03-31.", NO),
        (None, "Covers orders from 2020-01-03 to 2020-12-31.", HELD),
        (None, "Covers orders from 2011-01-01 to 2020-12-31.", HELD),
        (None, "Contains 3 rows.", YES),
        (None, "Contains 300 rows.", NO),
        ("order_date", "Goes back to 2020.", YES),
        ("order_date", "Goes back to 2011.", NO),
        ("order_date", "The earliest date is 2011-03-01.", NO),
        ("order_date", "Earliest delivery date, never before 2011.", YES),
        ("customer_id", "Exactly 2 distinct values.", YES),
        ("order_id", "Exactly 2 distinct values.", NO),
        ("customer_id", "Exactly 5 distinct values.", HELD),
        (None, "Has a `discount` column.", NO),
        (None, "What the shop has sold.", "UNVERIFIABLE"),
    ]

    urn = court.world.urn("orders")
    trials = court.judge().try_all([Statement(urn, column, text) for column, text, _ in cases])

    assert [(*case[:2], trial.verdict) for case, trial in zip(cases, trials, strict=True)] == cases
    assert "zebra" not in repr(trials)


@pytest.mark.parametrize(
    ("kind", "more", "verdict"),
    [
        ("NUMERIC(12, 2)", {}, NO),
        ("INTEGER", {}, HELD),
        ("NUMERIC(12, 2)", {"currency": "TEXT"}, HELD),
    ],
)
def test_a_sum_of_money_blocks_only_in_a_column_of_that_unit(court, kind, more, verdict):
    court.table("loans", {"principal": kind} | more, [(900, *["JPY"] * len(more))])

    assert court.verdict("Never more than $500.", "principal", on="loans") == verdict


@pytest.mark.parametrize(
    ("ids", "verdict"),
    [([1] * 20, YES), ([1, *[9] * 20], HELD), ([9] * 20, NO), ([9] * 3, HELD)],
)
def test_a_join_is_false_only_if_none_of_many_rows_has_a_match(court, ids, verdict):
    court.table("customers", {"id": "INTEGER"}, [(1,), (2,)])
    court.table("visits", {"buyer": "INTEGER"}, [(each,) for each in ids])

    assert court.verdict("Joins to `customers.id`.", "buyer", on="visits") == verdict


@pytest.mark.parametrize(
    ("said", "rows", "verdict"), [(12, 11, NO), (12, 13, HELD), (40, 39, HELD), (212, 213, HELD)]
)
def test_a_count_that_is_close_is_held_unless_it_is_small_and_not_round(court, said, rows, verdict):
    court.table("places", {"zip": "TEXT"}, [("02134",)] * rows)

    assert court.verdict(f"Has {said} rows.", on="places") == verdict


@pytest.mark.parametrize(
    ("kind", "cells", "verdict"), [("TEXT", "YN", NO), ("BOOLEAN", (True, False), HELD)]
)
def test_quoted_letters_must_be_the_stored_ones_unless_it_is_a_boolean(court, kind, cells, verdict):
    court.table("plans", {"insured": kind}, [(each,) for each in cells])

    assert court.verdict("Stored as `T` or `F`.", "insured", on="plans") == verdict


def test_only_a_flag_that_is_said_to_be_in_digits_must_be(court):
    court.table("plans", {"insured": "TEXT"}, [("true",), ("false",)])

    assert court.verdict("A 0/1 flag.", "insured", on="plans") == NO
    assert court.verdict("Boolean flag; cast to 0/1 for sums.", "insured", on="plans") == YES


@pytest.mark.parametrize(
    ("text", "usual", "odd"),
    [
        ("In E.164 format.", "+15550100", "15550100"),
        ("Follows the pattern SKU-###.", "SKU-001", "SKU-00001"),
        ("Format: REGION-NNNN.", "REGION-0001", "EUROPE-0001"),
    ],
)
def test_what_a_mask_or_a_standard_implies_blocks_only_if_nearly_all_values_follow_it(
    court, text, usual, odd
):
    court.table("mostly", {"code": "TEXT"}, [(usual,)] * 20 + [(odd,)])
    court.table("never", {"code": "TEXT"}, [(odd,)] * 20)

    assert court.verdict(text, "code", on="mostly") == NO
    assert court.verdict(text, "code", on="never") == HELD


def test_digits_in_a_text_column_are_not_stored_as_an_integer(court):
    court.table("places", {"zip": "TEXT"}, [("02134",)])

    assert court.verdict("Stored as an integer.", "zip", on="places") == NO
    assert court.verdict("An integer, stored as text.", "zip", on="places") == YES


@pytest.mark.parametrize(
    ("text", "cells", "verdict"),
    [
        ("Matches `^[A-Z]{2}[0-9]$`.", ["AB1", "CD2"], YES),
        ("Matches `^[A-Z]{2}[0-9]$`.", ["AB1", "cd2"], NO),
        ("Matches `^[A-Z]{2}[0-9]$`.", ["AB1", "CD23"], NO),
        ("This is a BIGINT column.", ["12"], NO),
        ("Account reference, held in a BIGINT column.", ["12"], NO),
        ("A whole number; it was held in a BIGINT column.", ["12"], YES),
        ("A hyphenated UUID.", ["0" * 32], NO),
        (r"A prefix and a serial (`^\d{2}$`).", ["AB12"], HELD),
        ("Operator of the train (DB, NS or SJ).", ["DB", "NS", "SJ", "CD"], HELD),
        ("Hash of the customer's PIN (4 characters).", ["c0ffee"] * 20, HELD),
        ("Hash of the customer's PIN (6 characters).", ["c0ffee"] * 20 + ["tea"], NO),
    ],
)
def test_a_pattern_or_a_closing_bracket_is_tried_on_the_rows(court, text, cells, verdict):
    court.table("things", {"mark": "TEXT"}, [(each,) for each in cells])

    assert court.verdict(text, "mark", on="things") == verdict


@pytest.mark.parametrize(("strays", "verdict"), [(0, YES), (1, NO), (2, HELD)])
def test_a_range_of_another_subject_blocks_only_if_nearly_all_values_fit(court, strays, verdict):
    court.table("loans", {"rate": "REAL"}, [(0.1,)] * 150 + [(12.5,)] * strays)

    assert court.verdict("No loan is priced below 0 or above 1.", "rate", on="loans") == verdict


@pytest.mark.parametrize(("days", "verdict"), [(0, YES), (1, YES), (3, NO)])
def test_the_future_starts_when_tomorrow_is_over(court, days, verdict):
    day = court.world.now.date() + timedelta(days=days)
    court.table("people", {"born_on": "DATE"}, [("1990-01-01",), (day.isoformat(),)])

    assert court.verdict("Never in the future.", "born_on", on="people") == verdict


def test_the_evidence_is_counts(court):
    [tested] = court.hear("Always unique.", "customer_id").propositions

    assert (tested.quote, tested.evidence) == ("Always unique.", "1 of 3 rows repeat a value")


def test_a_dataset_that_does_not_exist_is_contradicted(court):
    assert court.verdict("Sales.", on="gone") == NO


@pytest.mark.parametrize("rows", [[], [(None,), ("",)]])
def test_a_column_without_values_settles_nothing(court, rows):
    court.table("blank", {"code": "TEXT"}, rows)

    trial = court.hear("Unique. One of `a` or `b`.", "code", on="blank")

    assert [each.result for each in trial.propositions] == ["unsettled"] * 2
    assert not trial.is_outage


def test_words_for_stored_codes_block_nothing(court):
    court.table("people", {"sex": "TEXT", "kind": "INTEGER"}, [("M", 1), ("F", 2)])

    assert court.verdict("One of male or female.", "sex", on="people") == HELD
    assert court.verdict("One of retail or trade.", "kind", on="people") == HELD


@pytest.mark.parametrize(
    ("rows", "verdict"), [(40, NO), (60, HELD), (110, YES), (230, HELD), (450, NO)]
)
def test_a_rough_count_allows_for_growth(court, rows, verdict):
    court.table("t", {"id": "INTEGER"}, [(each,) for each in range(rows)])

    assert court.verdict("Has about 100 rows.", on="t") == verdict


@pytest.mark.parametrize(
    ("column", "text"),
    [
        (None, "Small table, about 100 rows at the time of writing."),
        ("status", "Shelf code, unique in the warehouse."),
        ("status", "Values that close an order: completed, cancelled or returned."),
        (None, "Raw orders. Please use the cleaned table, in which `amount` is never null."),
    ],
)
def test_a_rule_for_another_time_place_or_table_blocks_nothing(court, column, text):
    assert court.verdict(text, column) != NO


def test_in_sqlite_the_rows_outrank_a_declared_type(court):
    court.table("flags", {"good": "BOOLEAN", "bad": "BOOLEAN"}, [(1, 1), (0, 7)])

    assert [court.verdict("A boolean flag.", c, on="flags") for c in ("good", "bad")] == [YES, NO]


def test_a_flag_may_have_its_own_two_codes(court):
    court.table("flags", {"coded": "TEXT", "bad": "TEXT"}, [("1", "1"), ("2", "maybe")])

    assert [court.verdict("A boolean flag.", c, on="flags") for c in ("coded", "bad")] == [HELD, NO]


def test_the_tables_columns_stand_in_for_a_missing_schema(court):
    court.table("bare", has_schema=False)

    assert court.verdict("One row per customer_id.", on="bare") == NO
    assert court.verdict("Anything.", "nothing", on="bare") == NO


def test_a_column_that_the_catalog_has_not_seen_yet_exists(court):
    court.world.sql("ALTER TABLE orders ADD COLUMN discount REAL")

    assert court.verdict("Has a `discount` column.") == YES


def test_v2_field_paths_name_their_columns(court):
    paths = {f"[version=2.0].[type=struct].[type=int].{c}": t for c, t in ORDERS.items()}
    court.put_schema(court.world.urn("orders"), paths)

    assert [court.verdict("Always unique.", path) for path in list(paths)[:2]] == [YES, NO]


def test_a_dbt_node_is_tried_on_its_table_with_its_marks(court):
    node = dataset_urn("dbt", "shop.main.orders")
    court.hub.put(node, "siblings", {"siblings": [court.world.urn("orders")], "primary": True})
    court.edit_columns("orders", amount=PII)

    assert court.verdict("Always unique.", "customer_id", on=node) == NO
    assert court.verdict("Between 0 and 15.", "amount", on=node) == HELD


def test_no_value_is_tested_in_a_sensitive_column(court):
    court.edit_columns("orders", status=PII, amount=PII, order_date=PII)
    judge, before = court.judge(), queries()
    texts = [
        ("status", "One of `completed` or `returned`."),
        ("status", "Always starts with `comp`."),
        ("status", "Matches `^Co[a-z]{7}$`."),
        ("amount", "Between 0 and 15."),
        ("order_id", "Never null when status is completed."),
        (None, "Contains only completed orders."),
        (None, "Covers orders from 2020-01-01 to 2020-03-31."),
    ]

    assert {court.verdict(text, column, judge=judge) for column, text in texts} == {HELD}
    assert queries() == before
    assert court.verdict("Never null.", "amount", judge=judge) == NO


@pytest.mark.parametrize("term_id", ["0c1f5c1e-7a52-4c0e-9d55-3f1b1f0e8a11", "Classes.c3"])
def test_a_term_on_the_dataset_marks_every_column_by_its_name(court, term_id):
    term = f"urn:li:glossaryTerm:{term_id}"
    info = {"name": "Confidential", "definition": "", "termSource": "INTERNAL"}
    court.hub.put(term, "glossaryTermInfo", info)
    terms = {"terms": [{"urn": term}], "auditStamp": STAMP}
    court.hub.put(court.world.urn("orders"), "glossaryTerms", terms)

    assert court.verdict("Between 0 and 15.", "amount") == HELD


@pytest.mark.parametrize(
    ("listed", "in_urn"),
    [
        ("amount", "amount"),
        ("[version=2.0].[type=double].amount", "[version=2.0].[type=double].amount"),
        ("[version=2.0].[type=double].amount", "amount"),
        (
            "[version=2.0].[type=decimal(9,2)].amount",
            "[version=2.0].[type=decimal%289%2C2%29].amount",
        ),
    ],
)
def test_a_tag_on_a_columns_own_entity_marks_it(court, listed, in_urn):
    urn = court.world.urn("orders")
    court.put_schema(urn, {listed: "REAL", "order_id": "INTEGER"})
    court.hub.put(f"urn:li:schemaField:({urn},{in_urn})", "globalTags", PII["globalTags"])

    assert court.verdict("Between 0 and 15.", "amount") == HELD
    assert court.verdict("Between 0 and 15.", "order_id") == YES


def test_a_term_on_a_dbt_nodes_column_marks_the_tables_by_its_name(court):
    urn, node = court.world.urn("orders"), dataset_urn("dbt", "shop.main.orders")
    court.hub.put(urn, "siblings", {"siblings": [node], "primary": False})
    court.put_schema(node, {"AMOUNT": "REAL"})
    term = "urn:li:glossaryTerm:0c1f5c1e-7a52-4c0e-9d55-3f1b1f0e8a11"
    info = {"name": "Confidential", "definition": "", "termSource": "INTERNAL"}
    court.hub.put(term, "glossaryTermInfo", info)
    terms = {"terms": [{"urn": term}], "auditStamp": STAMP}
    court.hub.put(f"urn:li:schemaField:({node},AMOUNT)", "glossaryTerms", terms)

    assert court.verdict("Between 0 and 15.", "amount") == HELD


def test_a_dbt_nodes_mark_counts_though_the_tables_lineage_was_ingested_before_it(court):
    urn, node = court.world.urn("orders"), dataset_urn("dbt", "shop.main.orders")
    court.world.set_upstreams(urn, node)
    court.hub.put(node, "globalTags", {"tags": [{"tag": "urn:li:tag:pii"}]})

    assert court.hub.get(urn, "siblings")["siblings"] == []
    assert court.verdict("Between 0 and 15.", "amount") == HELD


def test_the_columns_of_many_tables_are_read_from_the_catalog_together(court):
    urns = [court.table(f"t{each}") for each in range(10)]
    judge = court.judge()

    def requests_for(tables):
        before = court.hub.requests.total()
        judge.try_all([Statement(each, "amount", "Between 0 and 15.") for each in tables])
        return court.hub.requests.total() - before

    assert requests_for(urns[1:]) <= requests_for(urns[:1])


def test_past_its_ration_an_agent_learns_nothing_of_the_rows(court):
    asked, before = [], queries()

    trial = court.hear("Unique and never null.", "amount", ration=asked.append)

    assert (trial.verdict, trial.is_outage, queries()) == (HELD, False, before)
    assert asked == [{"amount": 2}]


def test_an_overlong_text_is_refused_before_any_query(court):
    urn, before = court.world.urn("orders"), queries()
    statements = [Statement(urn, "amount", "Never null."), Statement(urn, None, "x" * 20_001)]

    with pytest.raises(OverLimit):
        court.judge().try_all(statements)
    assert queries() == before


def test_a_database_that_is_down_is_an_outage(court):
    court.table("bare", has_schema=False)
    court.world.path.unlink()

    assert court.hear("Never null.", "amount").is_outage
    assert court.hear("One row per customer_id.", on="bare").is_outage


def test_an_excluded_table_is_not_read_even_as_a_reference(court):
    court.table("customers", {"id": "INTEGER"}, [(1,)])
    judge, before = court.judge({"exclude": ["*.customers"]}), queries()

    trial = court.hear("Foreign key to customers.id.", "customer_id", judge=judge)

    assert (trial.verdict, trial.is_outage) == (HELD, False)
    assert court.verdict("Never null.", "id", on="customers", judge=judge) == HELD
    assert queries() == before


def test_the_daily_budget_holds_and_is_shared_once_saved(court):
    first = Statement(court.world.urn("orders"), "amount", "Never null.")

    assert limited(court, daily_budget=1).try_all([first], may_save=True)[0].verdict == NO
    assert limited(court, daily_budget=1).try_all([first])[0].is_outage


def test_an_outage_costs_neither_budget_nor_interval(court):
    judge, away = limited(court, daily_budget=1, min_interval="1h"), court.world.directory / "away"
    court.world.path.rename(away)
    assert court.hear("Never null.", "amount", judge=judge).is_outage

    away.rename(court.world.path)
    court.world.advance("1m")

    assert court.verdict("Never null.", "amount", judge=judge) == NO


def test_within_the_interval_only_known_answers_are_given(court):
    judge = limited(court, min_interval="1h")
    assert court.verdict("Never null.", "amount", judge=judge) == NO
    court.world.advance("59m")

    assert court.verdict("Never null.", "amount", judge=judge) == NO
    assert court.hear("Always unique.", "order_id", judge=judge).is_outage
    court.world.advance("1m")
    assert court.verdict("Always unique.", "order_id", judge=judge) == YES


@pytest.mark.parametrize("is_told", [True, False])
def test_an_answer_is_kept_briefly_or_until_the_table_changes(court, is_told):
    judge = court.judge()
    assert court.verdict("Never null.", "amount", judge=judge) == NO
    court.world.sql("UPDATE orders SET amount = 1")
    assert court.verdict("Never null.", "amount", judge=judge) == NO

    judge.forget(court.world.urn("orders")) if is_told else court.world.advance("5s")

    assert court.verdict("Never null.", "amount", judge=judge) == YES


@pytest.mark.parametrize(
    ("days", "true", "false"), [(1, YES, NO), (9, YES, HELD), (99, HELD, HELD)]
)
def test_a_profile_counts_for_less_as_it_ages(court, days, true, false):
    taken_at = court.world.now - timedelta(days=days)
    fields = [
        {"fieldPath": "order_id", "nullCount": 0, "uniqueCount": 100, "min": "1", "max": "100"},
        {"fieldPath": "amount", "nullCount": 5, "uniqueCount": 93},
    ]
    profile = {"timestampMillis": int(taken_at.timestamp() * 1000), "rowCount": 100}
    court.hub.put(court.world.urn("orders"), "datasetProfile", profile | {"fieldProfiles": fields})
    judge = court.judge(freshness=False)

    holding = court.hear("Unique, never null and between 1 and 100.", "order_id", judge=judge)

    assert (holding.verdict, holding.confidence < 1) == (true, True)
    assert court.verdict("Never null.", "amount", judge=judge) == false
    assert court.verdict("Between 1 and 50.", "order_id", judge=judge) == false
    assert court.verdict("Key for the basket, from 1 to 5.", "order_id", judge=judge) == HELD
    assert court.verdict("Starts at 1.", "order_id", judge=judge) == true
    assert court.verdict("Always unique.", "amount", judge=judge) == HELD


@pytest.mark.parametrize(
    ("age", "text", "verdict"),
    [
        ("2h", "Refreshed daily.", YES),
        ("10m", "Refreshed hourly.", HELD),
        ("3d", "Refreshed daily.", HELD),
        ("9h", "Refreshed hourly.", HELD),
        ("20h", "Refreshed hourly.", NO),
        ("2h", "Refreshed weekly.", HELD),
        ("30d", "Refreshed daily.", NO),
    ],
)
def test_a_cadence_is_tried_on_the_freshness_record(court, age, text, verdict):
    court.world.table("events", age)
    assert court.verdict(text, on="events", freshness=False) == HELD
    assert court.verdict(text, on="events") == verdict

    court.world.scan(write=True)

    assert court.verdict(text, on="events", freshness=False) == verdict


def test_sources_are_found_in_lineage_and_an_unknown_one_blocks_nothing(court):
    court.world.table("raw_orders")
    court.world.table("stg_orders", upstreams=["raw_orders"])
    court.world.job("build", inputs=["stg_orders"], outputs=["orders"])

    assert court.verdict("Built from `raw_orders`.") == YES
    assert court.verdict("Built from `raw_payments`.") == HELD


@pytest.mark.parametrize(
    ("inputs", "source"),
    [
        (["raw_orders"], "raw_payments"),
        ([], "raw_payments"),
        (["raw_orders", "not_ingested"], "raw_payments"),
        (["stg_orders"], "raw_payments"),
        (["raw_orders"], "stg_orders"),
    ],
)
def test_a_neighbour_that_lineage_may_have_missed_is_held(court, inputs, source):
    for name in ("raw_orders", "stg_orders", "raw_payments"):
        court.world.table(name)
    court.world.job("build", inputs=inputs, outputs=["orders"])

    assert court.verdict(f"Built from `{source}`.") == HELD


def test_sources_are_found_in_a_views_source(court):
    logic = "SELECT 'raw_payments' FROM main.raw_orders"
    view = {"materialized": False, "viewLanguage": "SQL", "viewLogic": logic}
    court.hub.put(court.world.urn("orders"), "viewProperties", view)

    assert court.verdict("Built from `raw_orders`.") == YES
    assert court.verdict("Built from `raw_payments`.") == HELD


@pytest.mark.parametrize(
    ("source", "sql", "verdict"),
    [
        ("SYSTEM", "INSERT INTO orders SELECT * FROM raw_orders", YES),
        ("SYSTEM", "INSERT INTO other SELECT * FROM raw_orders, orders", HELD),
        ("SYSTEM", "INSERT INTO ((", HELD),
        ("MANUAL", "INSERT INTO orders SELECT * FROM raw_orders", HELD),
    ],
)
def test_sources_are_found_in_a_recorded_query_that_writes_the_table(court, source, sql, verdict):
    statement = {"statement": {"value": sql, "language": "SQL"}, "source": source}
    stamps = {"created": STAMP, "lastModified": STAMP}
    court.hub.put("urn:li:query:q", "queryProperties", statement | stamps)
    subjects = {"subjects": [{"entity": court.world.urn("orders")}]}
    court.hub.put("urn:li:query:q", "querySubjects", subjects)

    assert court.verdict("Built from `raw_orders`.") == verdict


def test_rows_behind_a_policy_support_nothing_fully(world, postgres):
    postgres.execute(
        "CREATE TABLE t (id int); INSERT INTO t VALUES (1), (2), (2); "
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (id = 1); "
        f"CREATE ROLE {postgres.name}_r LOGIN PASSWORD 'x'; GRANT SELECT ON t TO {postgres.name}_r"
    )
    urn = world.table(dataset_urn("postgres", f"{postgres.name}.public.t"), None, tags=())
    url = f"postgresql://{postgres.name}_r:x@127.0.0.1:{postgres.port}/{postgres.name}"
    court = Court(world)
    judge = court.judge({"databases": [{"platform": "postgres", "url": url, "timezone": "UTC"}]})

    assert court.hear("Always unique.", "id", on=urn, judge=judge).confidence == 0.5
    assert court.verdict("Contains 3 rows.", on=urn, judge=judge) == HELD


def test_settings_of_freshness_are_known_with_the_files_own_words(court):
    judge = court.judge({"cadence_aliases": {"gold": "1h"}, "cadence_properties": ["acme.sla"]})
    settings = ["tag:daily_refresh", "glossaryTerm:gold", "structuredProperty:acme.sla"]
    others = ["tag:finance", "structuredProperty:acme.team"]

    assert all(judge.is_freshness_setting(f"urn:li:{each}") for each in settings)
    assert judge.is_freshness_setting("urn:li:structuredProperty:freshness.column")
    assert not any(judge.is_freshness_setting(f"urn:li:{each}") for each in others)


@pytest.mark.parametrize(("text", "column"), [("Has a `region` column.", None), ("New.", "region")])
def test_the_catalogs_schema_blocks_nothing_while_the_database_is_down(court, text, column):
    assert court.verdict(text, column) == NO
    court.world.path.unlink()

    trial = court.hear(text, column)

    assert (trial.verdict, trial.is_outage) == (HELD, True)


def filtered(court, condition, table="orders"):
    return court.judge({"rules": [{"match": f"*.{table}", "filter": condition}]})


def test_only_the_rows_that_meet_a_rules_filter_are_read(court):
    judge = filtered(court, "orders.order_id < 3 -- ours")

    within = court.hear("Never null.", "amount", judge=judge)

    assert (within.verdict, within.confidence) == (YES, 0.5)
    assert court.verdict("Always unique.", "customer_id", judge=judge) == NO
    assert court.verdict("Has exactly 3 rows.", judge=judge) == HELD


def test_a_filter_does_not_vouch_for_what_it_selects_by(court):
    judge = filtered(court, "status <> 'zebra-secret'")

    assert court.verdict("Contains only completed orders.", judge=judge) == HELD


def test_a_key_that_the_other_tables_filter_leaves_out_is_neither_read_nor_missed(court):
    court.table("customers", {"id": "INTEGER", "tenant": "TEXT"}, [(1, "a"), (2, "b")])
    judge = filtered(court, "tenant = 'a'", "customers")

    assert court.verdict("Foreign key to customers.id.", "customer_id", judge=judge) == HELD


def test_a_filter_with_a_semicolon_is_never_sent(court):
    trial = court.hear("Never null.", "amount", judge=filtered(court, "1 = 1); SELECT (1"))

    assert trial.verdict == HELD
    assert "holds a semicolon" in trial.propositions[0].evidence


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_dates_that_are_true_in_utc_are_not_blocked_in_the_servers_zone(court, postgres, zone):
    postgres.execute(f"""
        ALTER DATABASE {postgres.name} SET TimeZone = '{zone}';
        CREATE TABLE t (at timestamptz);
        INSERT INTO t VALUES ('2020-01-01 00:00Z'), ('2020-12-31 23:59Z')
    """)
    urn = court.world.table(dataset_urn("postgres", f"{postgres.name}.public.t"), None, tags=())
    database = {"platform": "postgres", "url": postgres.url, "timezone": "UTC"}
    judge = court.judge({"databases": [database]})
    texts = [f"Between 2020-01-01 and {last}." for last in ("2020-12-31", "2020-12-28")]

    assert [court.verdict(each, "at", on=urn, judge=judge) for each in texts] == [HELD, NO]
