"""A rule is judged together with the words around it that no rule reads."""

import pytest

from datahub_freshness_action.claims.trial.judge import Statement
from datahub_freshness_action.databases.usage import queries_sent

YES, NO, HELD = "SUPPORTED", "CONTRADICTED", "UNSUPPORTED"
COLUMNS = {
    "reading_id": "INTEGER",
    "device_id": "INTEGER",
    "day": "TEXT",
    "battery": "INTEGER",
    "grade": "TEXT",
    "serial": "TEXT",
    "maker": "TEXT",
    "level": "TEXT",
    "status": "TEXT",
    "is_test": "INTEGER",
    "owner": "TEXT",
}
ROWS = [
    (1, 1, "2024-01-01", 80, "A", "SN0001", "acme", "L1", "open", 0, "x"),
    (2, 1, "2024-01-01", 255, "B", "SN0002", "globex", "L8", "void", 1, "y"),
    (3, 2, "1900-01-01", 10, "W", "UNKNOWN", "initech", "N/A", "open", 0, None),
]


@pytest.fixture
def verdicts(court):
    urn = court.table("readings", COLUMNS, ROWS)

    def of(column, *texts):
        trials = court.judge().try_all([Statement(urn, column, text) for text in texts])
        return [trial.verdict for trial in trials]

    return of


@pytest.mark.parametrize(
    ("column", "rule", "exception"),
    [
        ("battery", "From 0 to 100.", "Devices on mains power send 255."),
        ("battery", "From 0 to 100.", "\n\n## Known issues\n- mains power gives 255"),
        ("battery", "From 0 to 100.", "Mains power sends 254 or 255."),
        ("maker", "One of acme, globex.", "\n\n## Known issues\n- some show initech"),
        ("maker", "accepted_values: [acme, globex]", "(warn only)"),
        ("battery", "From 0 to 100.", "Spares go up to 300."),
        ("serial", "At most 6 characters.", "7 for spares."),
        ("serial", "At most 6 characters.", "255 for spares."),
        ("serial", "At most 6 characters.", "Spares go up to 1,000."),
        ("day", "Never before 2024-01-01.", "The first ledger is of January 1753."),
        ("day", "Never before 2024-01-01.", "A lost day is 1 January 1900."),
        ("day", "Never before 2024-01-01.", "A lost day is 1900-01-01T00:00:00."),
        ("grade", "One of A, B.", "Those that were withdrawn get a W."),
        ("maker", "One of acme, globex.", "Bought-in devices show initech."),
        (None, "Void readings are excluded.", "That keeps the failure rate honest."),
        (None, "One row per device and day.", "Amendments add further rows."),
        ("owner", "Never null.", "Spare ones don't have it yet."),
        ("serial", "Always starts with `SN`.", "The first row has UNKNOWN."),
        ("serial", "Exactly 6 characters.", "The first row has UNKNOWN."),
        ("day", "Never before 2024-01-01.", "A lost day is written 1900-01-01."),
        ("owner", "Never null.", "Spare devices have none."),
        ("owner", "Never null.", "Spares are a special case."),
        ("owner", "Never null", "(spares excepted)."),
        ("battery", "At most 100.", "This applies to portable devices only."),
        (None, "One row per device and day.", "Retries are included."),
        (None, "One row per device and day.", "It is further split by maker."),
    ],
)
def test_an_exception_in_any_words_keeps_a_rule_from_blocking(verdicts, column, rule, exception):
    assert verdicts(column, rule, f"{rule} {exception}") == [NO, HELD]


@pytest.mark.parametrize(
    ("stored", "text"),
    [
        ("5K", "One of `road`, `trail`. Fun runs show `5K`."),
        ("na", "One of road, trail. Indoor ones show na."),
        ("NULL", 'Always in lower case. Lost ones hold the text "NULL".'),
        (
            "indoor",
            f"One of road, trail. {' '.join(f'w{n}' for n in range(120))}. Some show indoor.",
        ),
    ],
)
def test_an_exception_counts_however_its_value_is_spelt(court, stored, text):
    court.table("races", {"kind": "TEXT"}, [("road",), (stored,)])
    rule = text.partition(". ")[0]

    assert [court.verdict(each, "kind", on="races") for each in (rule, text)] == [NO, HELD]


def test_the_meaning_of_a_word_keeps_its_exceptions(court, verdicts):
    words = {"calibrated": "`battery` is from 0 to 100. Mains power sends 255."}

    assert court.verdict("Contains only calibrated readings.", on="readings", words=words) == HELD


def test_an_exception_that_could_not_be_looked_for_is_tried_again(court, verdicts):
    [database] = court.world.pipeline()["action"]["config"]["databases"]
    judge = court.judge({"databases": [database | {"min_interval": "1h"}]})
    texts = "From 0 to 100.", "From 0 to 100. Mains power sends 999."
    trials = [court.hear(text, "battery", on="readings", judge=judge) for text in texts]

    assert [(each.verdict, each.is_outage) for each in trials] == [(NO, False), (HELD, True)]


def test_a_named_value_that_no_row_holds_excuses_nothing(verdicts):
    assert verdicts("battery", "From 0 to 100. Devices on mains power send 999.") == [NO]


def test_a_value_that_keeps_the_rule_excuses_nothing(verdicts):
    assert verdicts("battery", "From 0 to 100. Alerts begin under 10.") == [NO]


def test_what_is_said_of_another_column_excuses_nothing(verdicts):
    assert verdicts(None, "`owner` is never null. `battery` is missing for spares.") == [NO]


def test_rows_that_are_set_aside_for_a_statement_are_not_said_to_be_absent(verdicts):
    texts = (
        "Excluding void readings, device_id is unique.",
        "Readings table: excluding test readings, device_id is unique.",
        "Void rows are left out from this sum.",
    )

    assert NO not in verdicts(None, *texts)


def test_named_values_take_no_scan_of_their_own(court, verdicts):
    def queries_for(text):
        before = sum(queries_sent().values())
        verdicts("battery", text)
        return sum(queries_sent().values()) - before

    assert queries_for("From 0 to 100. Mains power sends 255.") == queries_for("From 0 to 100.")


@pytest.mark.parametrize("guess", ["UNKNOWN", "SECRET1"])
def test_a_named_value_tells_nothing_about_a_sensitive_column(court, verdicts, guess):
    pii = {"globalTags": {"tags": [{"tag": "urn:li:tag:PII"}]}}
    court.edit_columns("readings", serial=pii)

    assert verdicts("serial", f"Exactly 6 characters. One row has {guess}.") == [HELD]


@pytest.mark.parametrize(
    ("column", "text", "verdict"),
    [
        ("maker", "Can be Acme Corp, Globex or Initech.", HELD),
        ("maker", "One of Acme or Globex.", NO),
        ("level", "One of L1-L8 or N/A.", HELD),
    ],
)
def test_a_listed_name_that_no_row_holds_may_be_stored_otherwise(verdicts, column, text, verdict):
    assert verdicts(column, text) == [verdict]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Natural key: `account_id`.", HELD),
        ("`account_id` uniquely identifies each account, and is never null.", HELD),
        ("Versions.\n\nCurrent rows:\n- `account_id` is unique", HELD),
        ("Versions.\n\nConstraints:\n- `account_id` is unique", NO),
    ],
)
def test_a_key_may_hold_only_among_current_versions(court, text, verdict):
    columns = {"account_id": "INTEGER", "is_current": "INTEGER"}
    court.table("accounts", columns, [(1, 0), (1, 1)])

    assert court.verdict(text, on="accounts") == verdict


@pytest.mark.parametrize(
    ("column", "more"),
    [
        (None, "Spare devices are filtered out upstream."),
        (None, "Covers outdoor devices only."),
        (None, "Old devices have no owner."),
        (None, "So is `owner`."),
        (None, "The ones with maker = 'acme'."),
        ("battery", "Null for spares."),
        ("battery", "It is 0 on spares."),
        ("battery", "Zero on spares."),
        ("battery", "Reported on every reading."),
        ("battery", "Spares are always full."),
        ("serial", "Lower-cased tag."),
        ("grade", "Codes used: A, B."),
        ("battery", "Negative for spares."),
        ("maker", "Must be acme or globex."),
        (None, "There are no spare devices in this table."),
        ("grade", "There are eight distinct bands."),
        ("serial", "Unique among live rows."),
        ("day", "When it was taken; 1985 or later."),
        ("is_test", "Stored as the strings 'Y' and 'N'."),
        ("grade", "About 90% are A."),
        ("grade", "Half of the rows are A."),
        ("grade", "A is by far the most common value."),
        ("is_test", "True for the majority of devices."),
        ("is_test", "True for roughly one in ten readings."),
        ("battery", "The median is about 40."),
        ("battery", "Calculated as `net - tare`."),
        ("battery", "Charge: reading_id minus device_id."),
        ("battery", "Same as device_id."),
        ("battery", "Rounded to the nearest hundred."),
        ("maker", "Constant for a given day."),
        ("maker", "Does not vary within a device."),
        ("maker", "There are no placeholders such as 'UNKNOWN'."),
        ("maker", "No dummy values (e.g. 'UNKNOWN') are used."),
        ("serial", "Tag in the form SS-NNN."),
        ("serial", "Formatted as <site>/<number>."),
        ("serial", "Comma-separated tags."),
        ("serial", "Starts with a vowel."),
        ("serial", "Base64 encoded."),
        ("serial", "Tag, e.g. AB-123, in the form SS-NNN."),
    ],
)
def test_a_supported_rule_does_not_vouch_for_a_further_statement(verdicts, column, more):
    rule = "Never null." if column else "One row per reading."

    assert verdicts(column, rule, f"{rule} {more}") == [YES, HELD]


@pytest.mark.parametrize(
    "prose",
    [
        "Support watches this for early warning.",
        "Always filter on `is_test = 0` first.",
        "Sampled every 15 minutes by the gateway.",
        "It may be zero.",
        "Not unique.",
        "255 means mains power.",
        "Typically over 50.",
        "Shown as a percentage, so 15 means 15%.",
        "Sent by portable devices, such as the 3 handhelds.",
        "Alerts come in the form of an email.",
        "The average charge of the cells.",
        "Divide by 100 to have it expressed as a fraction.",
        "Stored as a percentage rather than as a fraction.",
        "Charge between 0 and 255, converted from the zero-based index.",
        "If the device is only resting, it reports less.",
    ],
)
def test_prose_beside_a_supported_rule_holds_nothing(verdicts, prose):
    assert verdicts("battery", f"Never null. {prose}") == [YES]


@pytest.mark.parametrize(
    ("column", "text", "verdict"),
    [
        (None, "Void readings are excluded.", NO),
        (None, "Voided readings are excluded.", HELD),
        (None, "Excludes test readings.", HELD),
        (None, "Excludes test and void readings.", NO),
        (None, "One row per reading, with no refunded or spare readings.", HELD),
        (None, "Void readings are excluded from this view.", HELD),
        (None, "Every reading has a sent_at timestamp, kept in another table.", HELD),
        ("maker", "Allowed values: acme, globex, ...", "UNVERIFIABLE"),
        ("battery", "Null for spares. Used as a fallback.", HELD),
        (None, "Each reading has a device_id value.", YES),
        (None, "Refunded readings are excluded.", YES),
        (None, "Every reading has a `day` date.", YES),
        ("battery", "Charge. Null for spares.", HELD),
        ("reading_id", "Counter, later than device_id.", HELD),
        ("maker", "accepted_values: [acme, globex]", NO),
        ("reading_id", "Starts at 1.", YES),
        ("reading_id", "Non-negative and starts at 1.", YES),
        ("reading_id", "Starts at 0.", HELD),
        ("serial", "A BIGINT column.", HELD),
        ("serial", "An INTEGER with an SN prefix.", HELD),
    ],
)
def test_a_statement_is_tested_for_all_that_it_says(verdicts, column, text, verdict):
    assert verdicts(column, text) == [verdict]


@pytest.mark.parametrize(
    ("word", "meaning", "verdict"),
    [("never-empty", "`owner` is never null", NO), ("acme-only", "`maker` is never null", YES)],
)
def test_a_defined_word_says_only_what_it_is_defined_to(court, word, meaning, verdict):
    urn = court.table("readings", COLUMNS, ROWS)
    [trial] = court.judge(words={word: meaning}).try_all([Statement(urn, None, f"{word}.")])
    assert trial.verdict == verdict


@pytest.mark.parametrize(
    ("column", "words", "rule"),
    [
        ("battery", "Charge. Used as the denominator for health, which is {}.", "between 0 and 1"),
        ("battery", "Charge. Used for battery health, which is {}.", "between 0 and 100"),
        ("battery", "Charge. Denominator for health ({}).", "always between 0 and 1"),
        ("battery", "Charge. Used to compute health, a ratio {}.", "between 0 and 1"),
        ("battery", "Charge. Shown in the app as a bar, {}.", "from 0 to 100"),
        ("battery", "Charge. Identifies healthy devices ({}).", "above 20"),
        ("battery", "Charge; excludes the reserve ({}).", "up to 100"),
        ("battery", "Charge averaged over the day's samples ({}).", "at most 12"),
        ("battery", "Charge of the cell, {}.", "a boolean"),
        ("maker", "Price ({}).", "either USD, EUR or GBP"),
        ("battery", "Charge. Reference values: {}.", "from 20 to 90"),
        ("grade", "Grade. Determines the tier ({}).", "either A or B"),
        ("serial", "Tag with {}.", "a 4-digit number"),
        ("serial", "Tag. Contains {}.", "a 4-digit number"),
        ("serial", "Hash of the maker's ID ({}).", "a UUID"),
        ("owner", "Holder. Kept for sold devices, where it is {}.", "never null"),
        ("owner", "Holder. Sold devices only; {}.", "never null"),
        ("owner", "Holder. Recorded for each sale, {}.", "always populated"),
        ("device_id", "Device. Together with the clock, it is {}.", "unique"),
        ("battery", "Price in local currency. That is {}.", "one of `USD` or `EUR`"),
        ("serial", "Tag ({}) with the SN prefix.", "4 digits"),
        ("maker", "Brand. Each maker has a code, {}.", "3 digits long"),
        ("owner", "Holder (sold devices, {}).", "required"),
        ("owner", "Holder. Sold devices only, with {}.", "no nulls"),
        ("battery", "Charge relative to the rated level ({}).", "always at most 100"),
        ("battery", "Charge of the cell, rated {}.", "0 to 100"),
        (None, "Readings. Top grade: {}.", "`owner` is never null"),
        ("device_id", "Device responsible for the message, which is {}.", "unique"),
        ("battery", "Basis for the rebate, which is {}.", "at most 100"),
        ("battery", "Charge. Old cells fade, so it is {}.", "at most 100"),
        (None, "Readings. Sold devices have a holder; {}.", "`owner` is never null"),
        (None, "Readings. Also kept as a rollup, {}.", "one row per device"),
        (None, "Readings. Current view: {}.", "one row per device"),
        (None, "Source CRM table: {}.", "about 500 rows"),
        (None, "Readings. Replaces the old sheet ({}).", "about 500 rows"),
        (None, "Readings. Sold devices have a holder, so {}.", "`owner` is never null"),
    ],
)
def test_a_rule_that_follows_another_noun_blocks_nothing(verdicts, column, words, rule):
    assert verdicts(column, f"{rule}.", words.format(rule)) == [NO, HELD]


@pytest.mark.parametrize(
    ("column", "text"),
    [
        ("battery", "Charge, which is always between 0 and 1."),
        ("battery", "Charge (0 to 1)."),
        ("battery", "Charge of the cell, on a 0-1 scale."),
        ("battery", "Charge of the cell, between 0 and 100."),
        ("battery", "Charge. Sent by the gateway, always between 0 and 100."),
        ("battery", "Charge. Used for health, and is always between 0 and 1."),
        ("battery", "Charge. Valid range: 0 to 1."),
        ("grade", "Grade given by the lab: `A` or `Z`."),
        ("serial", "Serial of the device as a 4-digit code."),
        ("owner", "Holder of the device, never null."),
        (None, "Readings of our devices, one row per device."),
        (None, "Current readings, one row per device."),
        (None, "Readings. Finance uses this table. The primary key is `device_id`."),
        (None, "Readings. Append-only. One row per device."),
        (None, "Readings. Sold devices are kept. This table has one row per device."),
        ("owner", "Holder. Sold devices have one. `owner` is never null."),
        ("owner", "Holder named for each device; never null."),
        ("battery", "Charge of the cell, between 0 and 1. Always between 0 and 1."),
        ("battery", "Always equal to -7."),
        ("owner", "Holder. Comes from the CRM. It is never null."),
        ("battery", "Charge. Sent by the gateway. It is between 0 and 100."),
        (None, "Readings. Loaded by the gateway. `owner` is never null."),
        (None, "Readings. Sold devices are included.\n\n`owner` is never null."),
    ],
)
def test_a_rule_blocks_if_the_words_or_the_rows_show_that_it_is_meant(verdicts, column, text):
    assert verdicts(column, text) == [NO]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Always equals `owner`.", HELD),
        ("Always the same as `vendor_name`.", HELD),
        ("Always equal to `vendor_name`.", HELD),
        ("Always equal to `vendors.name`.", HELD),
        ("Always equal to `VENDOR`.", HELD),
        ("Always equal to `vendors[0].name`.", HELD),
        ("Always equal to 'acme'.", NO),
        ("Always stored as `acme_inc`.", NO),
        ("Always `acme`.", NO),
    ],
)
def test_a_comparison_with_another_field_is_no_constant(verdicts, text, verdict):
    assert verdicts("maker", text) == [verdict]


@pytest.mark.parametrize(
    ("column", "text"),
    [
        ("day", "Always UTC."),
        ("day", 'Always "UTC".'),
        ("day", "Either GMT or BST."),
        ("battery", "Either AH or WH."),
        ("serial", "Always ASCII."),
        ("serial", "Always `serial_no`."),
        ("battery", "Always 255 for mains devices, because they have none."),
    ],
)
def test_a_unit_or_a_case_is_not_the_columns_only_value(verdicts, column, text):
    assert verdicts(column, text) == [HELD]


def test_the_words_of_a_comparison_are_not_taken_for_a_value(court, verdicts):
    trial = court.hear("Always later than device_id when set.", "reading_id", on="readings")

    assert {each.kind for each in trial.propositions} == {"unread"}


@pytest.mark.parametrize(
    ("text", "fitting", "other"),
    [
        ("Bonus, stored as a decimal fraction.", ("REAL", 0.1), ("INTEGER", 10)),
        ("Bonus (0.15 = 15%). Never null.", ("REAL", 0.1), ("REAL", 10.5)),
        ("Bonus, stored as a fraction (e.g. 0.15). Never null.", ("REAL", 0.1), ("REAL", 10)),
        ("Bonus as a fraction, not a percentage. Never null.", ("REAL", 0.1), ("REAL", 10)),
        ("Zero-based seat. Shown one-based. Never null.", ("INTEGER", 0), ("INTEGER", 1)),
        ("Never null. We store it as a fraction.", ("REAL", 0.1), ("REAL", 10)),
        ("Never null. Rather than a percent it is kept as a fraction.", ("REAL", 0.1), ("REAL", 9)),
        ("The letter P followed by 2 digits.", ("TEXT", "P12"), ("TEXT", "P123")),
        ("One-based seat. Never null.", ("INTEGER", 1), ("INTEGER", 0)),
        ("Seat, 0-indexed. Never null.", ("INTEGER", 0), ("INTEGER", 1)),
        ("Items, serialized as a JSON array.", ("TEXT", "[1]"), ("TEXT", '{"a": 1}')),
        ("Flag, stored as 'true' or 'false'.", ("TEXT", "true"), ("TEXT", "Y")),
    ],
)
def test_a_looser_rule_does_not_vouch_for_the_stated_one(court, text, fitting, other):
    for name, (kind, value) in {"fitting": fitting, "other": other}.items():
        court.table(name, {"cell": kind}, [(value,)])

    assert [court.verdict(text, "cell", on=name) for name in ("fitting", "other")] == [YES, HELD]


@pytest.mark.parametrize(
    ("column", "before", "rule"),
    [
        ("battery", "Charge. Divide by 100 for the health rate.", "This is between 0 and 1."),
        ("battery", "Charge. Alerts fire on weak cells.", "They are at most 100."),
        ("battery", "Charge. Portable devices send a percentage.", "Values range from 0 to 100."),
        ("is_test", "Test flag. Real ones count.", "The value is always 0."),
        ("owner", "Holder. Applies to sold devices.", "Required."),
        ("owner", "Holder. Retail only.", "Required."),
        ("owner", "Holder. A sale must be declared.", "This field is mandatory."),
        (None, "Readings. Loaded from a nightly file.", "This has one row per device."),
        (None, "Readings.\n\n1. Filter to sold devices.\n2.", "`owner` is never null."),
        (None, "Readings.\n\n- Spares\n  -", "`owner` is never null"),
        (None, "Readings. For reporting use `device_summary`.", "It has one row per device."),
        (None, "Readings. Filter to the first day.", "`device_id` is unique."),
        (None, "Readings. Sold devices are kept.", "`owner` is never null."),
        (None, "Readings.\n\n**Sold devices.**", "`owner` is never null."),
        (None, "Readings.\n\nOnce a device is sold:\n-", "`owner` is never null"),
    ],
)
def test_a_rule_may_go_on_about_what_the_sentence_before_turned_to(verdicts, column, before, rule):
    assert verdicts(column, rule, f"{before} {rule}") == [NO, HELD]


def test_doubt_about_its_subject_does_not_let_an_unread_rule_pass(verdicts):
    assert verdicts("battery", "Charge. Sold devices send it. Null for spares.") == [HELD]


@pytest.mark.parametrize(
    "text",
    ["Day, unique for each device.", "It is unique per device.", "Must be unique per device."],
)
def test_a_value_that_is_unique_within_a_group_may_repeat_across_groups(court, text):
    columns = {"device_id": "INTEGER", "day": "INTEGER"}
    court.table("daily_charges", columns, [(1, 1), (1, 2), (2, 1)])
    court.table("doubled_charges", columns, [(1, 1), (1, 1)])
    court.table("single_charges", columns, [(1, 1), (2, 1)])

    tables = "daily_charges", "doubled_charges", "single_charges"

    assert [court.verdict(text, "day", on=each) for each in tables] == [YES, HELD, HELD]


def test_what_is_unique_in_the_world_may_repeat_in_a_table_about_something_else(verdicts):
    assert verdicts("device_id", "Unique.", "Globally unique.") == [NO, HELD]
