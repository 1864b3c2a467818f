"""The tables that loaders, scripts and people write, with the truth about each."""

import uuid
from collections.abc import Callable
from datetime import date, datetime
from random import Random
from typing import Literal, NamedTuple

from tests.warehouse.schedules import (
    DAY,
    HOUR,
    MINUTE,
    WEEK,
    daily,
    every,
    monthly,
    on_days,
    stream,
)
from tests.warehouse.truth import FRESH, STALE, STATIC, Truth


class Row(NamedTuple):
    """What a column's value is made from."""

    id: int
    created: datetime
    """When the record was made in the system that it comes from."""
    changed: datetime
    landed: datetime
    """When the load that last wrote it began."""
    random: Random


class RawTable(NamedTuple):
    name: str
    truth: Truth
    schedule: Callable
    columns: dict[str, Callable[[Row], object]]
    """By their definitions in SQL."""
    rows: int = 12
    """About how many a load brings."""
    mode: Literal["append", "upsert", "replace"] = "append"
    index: str | None = None
    partitioned_by: str | None = None


def _one_of(*values):
    return lambda row: row.random.choice(values)


def _up_to(most):
    return lambda row: row.random.randint(1, most)


def _money(row):
    return round(row.random.lognormvariate(3.5, 1), 2)


def _uuid(row):
    return str(uuid.UUID(int=row.random.getrandbits(128), version=4))


def _created(row):
    return row.created


def _changed(row):
    return row.changed


def _landed(row):
    return row.landed


def _written(row):
    """Some loaders stamp each row as they pass it on, so one load has many times."""
    return row.landed + MINUTE * row.random.random() / 3


def _zoneless(value):
    return lambda row: value(row).replace(tzinfo=None)


def _day_before(row):
    return (row.landed - DAY).date()


ID = {"id bigint": lambda row: row.id}
EMAIL = {"email text": lambda row: f"person{row.id}@example.com"}
TIMES = {"created_at timestamptz": _created, "updated_at timestamptz": _changed}
FIVETRAN = {"_fivetran_deleted boolean": _one_of(False), "_fivetran_synced timestamptz": _written}
AIRBYTE = {
    "_airbyte_raw_id varchar(36)": _uuid,
    "_airbyte_extracted_at timestamptz": _written,
    "_airbyte_generation_id bigint": _one_of(1),
    "_airbyte_meta jsonb": _one_of('{"changes": []}'),
}
STITCH = {
    "_sdc_batched_at timestamptz": _landed,
    "_sdc_extracted_at timestamptz": lambda row: row.landed - 4 * MINUTE,
    "_sdc_received_at timestamptz": lambda row: row.landed - 3 * MINUTE,
    "_sdc_sequence bigint": lambda row: int(row.landed.timestamp() * 1000) + row.id,
    "_sdc_table_version bigint": _one_of(0),
}
SEGMENT = {
    "id varchar(1024)": _uuid,
    "user_id text": _up_to(400),
    # By the clock of a phone, which now and then is days off.
    "original_timestamp timestamptz": lambda row: (
        row.landed + DAY * row.random.uniform(-3, 3) * (row.random.random() < 0.002)
    ),
    "sent_at timestamptz": lambda row: row.landed - MINUTE / 60,
    '"timestamp" timestamptz': lambda row: row.landed - MINUTE / 30,
    "received_at timestamptz": _landed,
}


def _dlt_load_id(row):
    return str(row.landed.timestamp())


_SHOPIFY = every(HOUR, last=25 * MINUTE, loads=24 * 45, jitter=5 * MINUTE)
_GITHUB = every(6 * HOUR, last=2 * HOUR, loads=4 * 60, jitter=8 * MINUTE)

_BY_LOADERS = [
    RawTable(
        "shopify.order",
        FRESH,
        _SHOPIFY,
        ID
        | {"customer_id bigint": _up_to(400), "total_price numeric": _money}
        | {"financial_status text": _one_of("paid", "paid", "pending", "refunded")}
        | {"cancelled_at timestamptz": lambda row: None if row.id % 40 else row.changed}
        | TIMES
        | FIVETRAN,
        rows=6,
        mode="upsert",
    ),
    RawTable(
        "shopify.order_line",
        FRESH,
        _SHOPIFY,
        ID
        | {"order_id bigint": lambda row: row.id // 2 + 1, "product_id bigint": _up_to(150)}
        | {"quantity integer": _up_to(4), "price numeric": _money}
        | FIVETRAN,
    ),
    RawTable(
        "shopify.customer",
        FRESH,
        every(6 * HOUR, last=4 * HOUR, loads=4 * 90, jitter=10 * MINUTE),
        ID | EMAIL | {"country_code text": _one_of("FR", "DE", "US")} | TIMES | FIVETRAN,
        mode="upsert",
    ),
    RawTable(
        "shopify.product",
        FRESH,
        daily(hours_ago=14, days=120, jitter=40 * MINUTE),
        ID | {"product_type text": _one_of("tea", "pot"), "cost numeric": _money} | FIVETRAN,
        rows=5,
        mode="upsert",
    ),
    RawTable(
        "salesforce.account",
        FRESH,
        daily(hours_ago=9, days=100, jitter=50 * MINUTE),
        ID
        | {"industry text": _one_of("retail", "hotels"), "created_date timestamptz": _created}
        | {"last_modified_date timestamptz": _changed, "system_modstamp timestamptz": _changed}
        | FIVETRAN,
        mode="upsert",
    ),
    RawTable(
        "salesforce.opportunity",
        FRESH,
        every(15 * MINUTE, last=4 * MINUTE, loads=96 * 21, jitter=2 * MINUTE),
        ID
        | {"stage_name text": _one_of("open", "won", "lost"), "amount numeric": _money}
        | {"close_date date": lambda row: (row.created + DAY * row.random.randint(5, 90)).date()}
        | {"system_modstamp timestamptz": _changed}
        | FIVETRAN,
        rows=4,
        mode="upsert",
    ),
    RawTable(
        "zendesk.ticket",
        STALE,
        every(HOUR, last=6 * HOUR, loads=24 * 30, jitter=6 * MINUTE),
        ID | {"status text": _one_of("open", "solved")} | TIMES | FIVETRAN,
        rows=5,
        mode="upsert",
    ),
    RawTable(
        "stripe.charges",
        FRESH,
        every(30 * MINUTE, last=12 * MINUTE, loads=48 * 30, jitter=3 * MINUTE),
        AIRBYTE
        | ID
        | {"amount bigint": _up_to(20_000), "currency text": _one_of("eur", "usd")}
        | {"created bigint": lambda row: int(row.created.timestamp())},
        rows=4,
        index="_airbyte_extracted_at",
    ),
    # It always lands at the same hour, and the next load is nearly due.
    RawTable(
        "stripe.payouts",
        FRESH,
        daily(hours_ago=22, days=150, jitter=MINUTE),
        AIRBYTE
        | ID
        | {"amount bigint": _up_to(900_000)}
        | {"arrival_date date": lambda row: (row.landed + 2 * DAY).date()},
        rows=2,
        index="_airbyte_extracted_at",
    ),
    RawTable(
        "google_ads.campaign_stats",
        STALE,
        daily(hours_ago=11, days=90, jitter=30 * MINUTE, missed=4),
        AIRBYTE
        | {"campaign_id bigint": _up_to(30), "segments_date date": _day_before}
        | {"cost_micros bigint": _up_to(10**8)},
        index="_airbyte_extracted_at",
    ),
    RawTable(
        "sheets.sales_targets",
        FRESH,
        daily(hours_ago=3, days=30, jitter=10 * MINUTE),
        AIRBYTE | {"region text": _one_of("north", "south"), "target numeric": _money},
        rows=40,
        mode="replace",
    ),
    RawTable(
        "hubspot.contacts",
        FRESH,
        every(3 * HOUR, last=100 * MINUTE, loads=8 * 60, jitter=15 * MINUTE),
        ID | EMAIL | {"createdate timestamptz": _created} | STITCH,
        mode="upsert",
    ),
    RawTable(
        "hubspot.email_events",
        FRESH,
        every(12 * HOUR, last=8 * HOUR, loads=2 * 75, jitter=25 * MINUTE),
        ID | {"type text": _one_of("SENT", "OPEN"), "created timestamptz": _created} | STITCH,
        rows=40,
    ),
    RawTable(
        "github.issues",
        FRESH,
        _GITHUB,
        ID
        | {"state varchar": _one_of("open", "closed")}
        | TIMES
        | {"_dlt_load_id varchar": _dlt_load_id, "_dlt_id varchar": _uuid},
        rows=5,
        mode="upsert",
    ),
    RawTable(
        "github._dlt_loads",
        FRESH,
        _GITHUB,
        {"load_id varchar": _dlt_load_id, "schema_name varchar": _one_of("github")}
        | {"status bigint": _one_of(0), "inserted_at timestamptz": _written},
        rows=1,
    ),
]

_BY_SCRIPTS = [
    RawTable(
        "erp.gl_entries",
        FRESH,
        daily(hours_ago=10, days=140, jitter=35 * MINUTE, weekdays_only=True),
        ID
        | {"account text": _one_of("4000", "6100"), "amount numeric": _money}
        | {"posting_date date": _day_before, "etl_loaded_at timestamp": _zoneless(_landed)},
        rows=30,
    ),
    RawTable(
        "erp.bank_statement_lines",
        STALE,
        daily(hours_ago=6, days=120, jitter=20 * MINUTE, weekdays_only=True, missed=4),
        ID
        | {"amount numeric": _money, "value_date date": _day_before}
        | {"imported_at timestamptz": _landed},
    ),
    RawTable(
        "erp.inventory_counts",
        FRESH,
        every(WEEK, last=5 * DAY, loads=40, jitter=2 * HOUR),
        {"product_id bigint": _up_to(150), "on_hand integer": _up_to(500)}
        | {"counted_on date": _day_before, "load_ts timestamp": _zoneless(_landed)},
        rows=100,
    ),
    RawTable(
        "erp.supplier_prices",
        STALE,
        every(WEEK, last=23 * DAY, loads=35, jitter=3 * HOUR),
        {"product_id bigint": _up_to(150), "price numeric": _money}
        | {"valid_until date": lambda row: (row.landed + 90 * DAY).date()}
        | {"_loaded_at timestamptz": _landed},
        rows=60,
    ),
    RawTable(
        "erp.payroll",
        FRESH,
        monthly(days_ago=12, months=26),
        {"employee_id bigint": _up_to(80), "gross numeric": _money}
        | {"pay_period date": lambda row: row.landed.date().replace(day=1)}
        | {"loaded_at timestamptz": _landed},
        rows=80,
    ),
    RawTable(
        "erp.stock_levels",
        FRESH,
        daily(hours_ago=5, days=30, jitter=15 * MINUTE),
        {"product_id bigint": _up_to(150), "on_hand integer": _up_to(500)},
        rows=150,
        mode="replace",
    ),
    RawTable(
        "segment.tracks",
        FRESH,
        stream(gap=MINUTE, days=16),
        SEGMENT | {"event text": _one_of("added_to_cart", "checked_out")},
        rows=1,
        index="received_at",
    ),
    RawTable(
        "segment.screens",
        STALE,
        stream(gap=2 * MINUTE, days=18, until=50 * HOUR),
        SEGMENT | {"name text": _one_of("home", "cart")},
        rows=1,
    ),
    # Each night brings the requests of the day before, and nothing says when they were loaded.
    RawTable(
        "logs.cdn_requests",
        FRESH,
        daily(hours_ago=16, days=30, jitter=20 * MINUTE),
        {"event_time timestamptz": _created, "status integer": _one_of(200, 200, 404)},
        rows=600,
    ),
    RawTable(
        "logs.app_events",
        FRESH,
        every(15 * MINUTE, last=6 * MINUTE, loads=96 * 50, jitter=MINUTE),
        ID
        | {"level text": _one_of("info", "error"), "occurred_at timestamptz": _created}
        | {"ingested_at timestamptz": _landed},
        rows=3,
        index="ingested_at",
        partitioned_by="occurred_at",
    ),
]

_AT_REST = [
    RawTable(
        "reference.countries",
        STATIC,
        on_days(700),
        ID | {"name text": lambda row: f"Country {row.id}"},
        rows=200,
    ),
    RawTable(
        "reference.stores",
        STATIC,
        on_days(900, 610, 604, 420, 233, 230, 96, 19),
        ID | {"created_at timestamptz": _landed, "updated_at timestamptz": _landed},
        rows=2,
    ),
    RawTable(
        "reference.employees",
        STATIC,
        on_days(200),
        ID | {"birth_date date": lambda row: date(1960, 1, 1) + DAY * row.random.randrange(16_000)},
        rows=80,
    ),
    RawTable(
        "reference.lease_payments",
        STATIC,
        on_days(400),
        ID
        | {"amount numeric": _money}
        | {"due_date date": lambda row: (row.landed + WEEK * row.id).date()},
        rows=200,
    ),
    RawTable(
        "reference.calendar",
        STATIC,
        on_days(800),
        {"date_day date": lambda row: (row.landed + DAY * row.id).date()},
        rows=3_000,
    ),
    RawTable(
        "archive.magento_orders",
        STATIC,
        every(DAY, last=370 * DAY, loads=200, jitter=30 * MINUTE),
        ID | {"grand_total numeric": _money} | TIMES | FIVETRAN,
    ),
]

RAW_TABLES = [*_BY_LOADERS, *_BY_SCRIPTS, *_AT_REST]
