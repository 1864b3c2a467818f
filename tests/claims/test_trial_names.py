"""A name in a description means the nearest table or field, and a namesake blocks nothing."""

import pytest

from datahub_freshness_action.claims.trial.judge import Statement
from datahub_freshness_action.common.urns import dataset_urn, field_urn

YES, NO, HELD, PROSE = "SUPPORTED", "CONTRADICTED", "UNSUPPORTED", "UNVERIFIABLE"
KEY = {"id": "INTEGER"}
ORDERS = {"id": "INTEGER", "customer_id": "INTEGER"}
REFERS = "Foreign key to `customers.id`."


class Schemas:
    """A PostgreSQL database with several schemas."""

    def __init__(self, court, postgres):
        self.court, self.postgres = court, postgres
        court.world.database = {"platform": "postgres", "url": postgres.url, "timezone": "UTC"}

    def urn(self, name, platform="postgres", env="PROD"):
        return dataset_urn(platform, f"{self.postgres.name}.{name}", env)

    def create(self, name, columns, *rows):
        self.postgres.execute(f"""
            CREATE SCHEMA IF NOT EXISTS {name.partition(".")[0]};
            CREATE TABLE {name} ({", ".join(map(" ".join, columns.items()))});
            INSERT INTO {name} VALUES ({"), (".join(rows)})
        """)

    def ingest(self, urn, columns, **schema):
        self.court.hub.put(urn, "status", {"removed": False})
        self.court.put_schema(urn, columns, **schema)
        return urn

    def table(self, name, columns, *rows):
        self.create(name, columns, *rows)
        return self.ingest(self.urn(name), columns)

    def hear(self, text, column=None, on=None, **config):
        statement = Statement(on or self.urn("sales.orders"), column, text)
        return self.court.judge(**config).try_all([statement])[0]

    def verdict(self, *arguments, **options):
        return self.hear(*arguments, **options).verdict


@pytest.fixture
def db(court, postgres):
    db = Schemas(court, postgres)
    db.table("sales.orders", ORDERS, "1, 1", "2, 2")
    return db


def test_a_neighbour_that_was_never_ingested_comes_before_a_namesake(db):
    archived = db.table("archive.customers", KEY, "1")
    alone = db.hear(REFERS, "customer_id")

    db.create("sales.customers", KEY, "1", "2")

    assert (alone.verdict, alone.rests_on) == (NO, (archived,))
    assert db.verdict(REFERS, "customer_id") == HELD


@pytest.mark.parametrize(("platform", "env"), [("postgres", "DEV"), ("kafka", "PROD")])
def test_a_namesake_elsewhere_contradicts_no_foreign_key(db, platform, env):
    db.ingest(db.urn("sales.customers", platform, env), {"payload": "TEXT"})

    assert db.verdict(REFERS, "customer_id") == HELD


def test_a_copy_in_another_environment_settles_nothing(db):
    db.ingest(db.urn("sales.customers", env="DEV"), KEY)

    assert db.verdict("See the `customers` table.") == HELD


def test_a_declared_foreign_key_says_which_table_is_meant(db):
    core, orders = db.table("core.customers", KEY, "1", "2"), db.urn("sales.orders")
    db.table("sales.customers", KEY, "1")
    fields = {"sourceFields": [field_urn(orders, "customer_id")], "foreignFields": []}
    db.ingest(orders, ORDERS, foreignKeys=[{"name": "fk", "foreignDataset": core} | fields])

    assert db.verdict(REFERS, "customer_id") == YES
    assert db.verdict("Foreign key to `sales.customers.id`.", "customer_id") == NO


def test_the_other_table_outranks_its_outdated_schema(db):
    db.table("sales.customers", KEY, "1", "2")
    db.postgres.execute("ALTER TABLE sales.customers RENAME id TO number")

    assert db.verdict("Foreign key to `customers.number`.", "customer_id") == HELD
    assert db.verdict("Foreign key to `customers.code`.", "customer_id") == NO


def test_a_table_in_another_schema_that_was_never_ingested_is_not_called_absent(db):
    db.create("crm.contacts", KEY, "1")

    assert db.verdict("See the `contacts` table.") == HELD
    assert db.verdict("See the `sales.contacts` table.") == NO
    assert db.verdict("See the `leads` table.") == NO


def test_a_dropped_table_that_the_catalog_still_lists_supports_nothing(db):
    refunds = db.table("sales.refunds", KEY, "1")
    texts = [("See the `refunds` table.",), ("Has an `id` column.", None, refunds)]
    before = [db.verdict(*each) for each in texts]

    db.postgres.execute("DROP TABLE sales.refunds")

    assert (before, [db.verdict(*each) for each in texts]) == ([YES, YES], [HELD, HELD])


def test_a_soft_deleted_source_supports_nothing(db):
    source = db.table("raw.sales", KEY, "1")
    db.court.world.set_upstreams(db.urn("sales.orders"), source)
    db.court.hub.put(source, "status", {"removed": True})

    assert db.verdict("Built from `raw.sales`.") == HELD


def test_a_file_is_named_by_the_end_of_its_path(db):
    db.ingest(dataset_urn("s3", "bucket/raw/click_events"), KEY)

    assert db.verdict("See the `click_events` table.") == YES


def test_a_table_that_the_database_confirms_is_no_hearsay(db):
    db.create("sales.refunds", KEY, "1")

    [found] = db.hear("See the `refunds` table.", agents=["urn:li:corpuser:bot"]).propositions

    assert (found.result, found.is_hearsay) == ("supported", False)


def test_a_source_may_have_the_datasets_own_name(db):
    db.court.world.set_upstreams(db.urn("sales.orders"), db.table("raw.orders", KEY, "1"))

    assert db.verdict("Built from `raw.orders`.") == YES


def test_a_dbt_node_may_have_more_columns_than_it_documents(db):
    node = db.ingest(db.urn("mart.payments", "dbt"), KEY)

    assert db.verdict("Has an `amount` column.", on=node) == HELD


def test_a_nested_field_is_not_taken_for_its_namesake(db):
    columns = ORDERS | {"customer": "JSONB", "customer.id": "INTEGER", "customer.zip": "TEXT"}
    db.ingest(db.urn("sales.orders"), columns)

    assert db.verdict("The id is unique.", "customer.id") == HELD
    assert db.verdict("`id` is unique.", "customer") == HELD
    assert db.verdict("`zip` is never null.") == HELD


def test_a_topics_key_and_value_may_give_one_name_two_types(db):
    key = "[version=2.0].[key=True].[type=long].id"
    topic = dataset_urn("kafka", "events")
    db.ingest(topic, {key: "long", "[version=2.0].[type=string].id": "string"})

    assert db.verdict("Stored as an integer.", key, on=topic) == HELD


def test_a_soft_deleted_dataset_contradicts_nothing(court):
    court.hub.put(court.world.urn("orders"), "status", {"removed": True})

    assert court.verdict("Retired. Ask the finance team.") == PROSE
    assert court.verdict("`order_id` is unique.") == HELD


def test_a_reported_load_keeps_unchanged_rows_from_contradicting_a_cadence(court):
    court.world.table("countries", "90d")
    before = court.verdict("Refreshed daily.", on="countries")

    court.world.report_write("countries")

    assert [before, court.verdict("Refreshed daily.", on="countries")] == [NO, HELD]


def test_a_column_that_a_dbt_nodes_table_lacks_rests_on_that_table(db):
    node, table = db.ingest(db.urn("sales.orders", "dbt"), KEY), db.urn("sales.orders")
    db.court.hub.put(node, "siblings", {"siblings": [table], "primary": True})

    trial = db.hear("In cents.", "amount", on=node)

    assert (trial.verdict, trial.rests_on) == (NO, (table,))
