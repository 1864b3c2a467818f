"""Which column is the clock when none is declared."""

import pytest

from datahub_freshness_action.databases.clock_column import Clock, choose_clock
from datahub_freshness_action.databases.readings import Probe
from datahub_freshness_action.databases.schema import Column, Kind

LOADER, CHANGE = "the loader's own column", "the time of the last change"
CREATION, ONLY = "the time of creation", "its only time column"


def choose(table, probe=None):
    """The table is its columns' names, each with its kind after a colon unless it is a time."""
    parts = (each.partition(":") for each in table.split())
    columns = [Column(name, Kind[kind.upper() or "INSTANT"]) for name, _, kind in parts]
    clock = choose_clock(columns, probe or Probe())
    return (clock.column.name, clock.chosen_as) if isinstance(clock, Clock) else clock.reason


@pytest.mark.parametrize(
    ("table", "column", "rule"),
    [
        ("created_at updated_at _fivetran_synced", "_fivetran_synced", LOADER),
        ("CREATED_AT _FIVETRAN_SYNCED _FIVETRAN_DELETED:other", "_FIVETRAN_SYNCED", LOADER),
        ("_airbyte_loaded_at _airbyte_extracted_at", "_airbyte_extracted_at", LOADER),
        ("_sdc_received_at _sdc_batched_at _sdc_deleted_at", "_sdc_batched_at", LOADER),
        ("updated_at _dlt_load_id:text _dlt_id:text", "_dlt_load_id", LOADER),
        ("expires_at loaded_at:text", "loaded_at", LOADER),
        ("birth_date:date loaded_at:number", "loaded_at", LOADER),
        ("updatedAt ingestionTime", "ingestionTime", LOADER),
        ("created_at updated_at", "updated_at", CHANGE),
        ("created modified:text", "modified", CHANGE),
        ("CreatedDate LastModifiedDate", "LastModifiedDate", CHANGE),
        ("loaded_at _fivetran_synced updated_at", "updated_at", CHANGE),
        ("created_at password_updated_at", "created_at", CREATION),
        ("shipped_at created_at:number updated_by:text", "created_at", CREATION),
        ("seen load_time:number loaded:number", "seen", ONLY),
        ("event_time response_time:number", "event_time", ONLY),
        ("trip_date:text candidate:text", "trip_date", ONLY),
    ],
)
def test_the_first_rule_that_gives_one_column_chooses_it_whatever_its_type(table, column, rule):
    assert choose(table) == (column, rule)


@pytest.mark.parametrize(
    "name",
    [
        *["birth_date", "dateOfBirth", "DOB", "born_on", "birthday", "date_of_death"],
        *["expires_at", "expiry", "expiration_date", "due_date", "dueAt", "deadline"],
        *["valid_to", "valid_until", "validThrough", "effective_end_date", "end_date"],
        *["bdate", "BRTH_DT", "CUSTOMERDOB", "geburtsdatum", "fecha_nacimiento", "DUEDT", "eta"],
        *["dt_nasc", "patientdobdate"],
        *["next_billing_date", "expected_delivery", "warranty_end", "sell_by", "deleted_at"],
    ],
)
def test_a_date_about_the_subject_is_no_clock_even_alone(name):
    assert choose(f"id:number {name}:date") == "no_column"


@pytest.mark.parametrize(
    "table", ["pickup_time dropoff_time", "updated_at modified_at", "issued_at expires_at"]
)
def test_columns_that_no_rule_tells_apart_are_ambiguous(table):
    assert choose(table) == "ambiguous_column"


def test_a_duration_is_no_clock():
    assert choose("id:number response_time_ns:number") == "no_column"
    assert choose("id:number response_time:text") == ("response_time", ONLY)


def test_only_the_config_file_can_have_a_birth_date_published():
    assert choose("dob:date", Probe(("dob",))) == ("dob", "")
    assert choose("dob:date", Probe(("dob",), named_by_catalog=True)) == "no_column"


@pytest.mark.parametrize("other", ["dbt_run_at", "dbt_updated_at", "diagnosis_date"])
def test_only_a_time_of_creation_dates_the_rows_that_the_clock_leaves_unset(other):
    def creation_among(*names):
        return choose_clock([Column(each, Kind.INSTANT) for each in names], Probe()).creation

    assert creation_among("_fivetran_synced", other) is None
    assert creation_among("_fivetran_synced", other, "created_at").name == "created_at"
