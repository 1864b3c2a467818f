"""A statement gets the same verdict however its description is laid out."""

import pytest

from datahub_freshness_action.claims.trial.judge import Statement

YES, NO, HELD, PROSE = "SUPPORTED", "CONTRADICTED", "UNSUPPORTED", "UNVERIFIABLE"
COLUMNS = {
    "parcel_id": "INTEGER",
    "status": "TEXT",
    "size": "TEXT",
    "stops": "INTEGER",
    "fee": "REAL",
    "courier": "TEXT",
}
ROWS = [
    (1, "packed", "S1", 0, 1.5, "ann"),
    (2, "sent", "S2", 3, 2.5, None),
    (3, "signed", "S3", 7, 4.0, "bo"),
    (4, "lost", "S4", -1, 9.0, "bo"),
]
STATUSES = ["packed", "sent", "signed", "lost"]


@pytest.fixture
def verdicts(court):
    urn = court.table("parcels", COLUMNS, ROWS)

    def of(*texts):
        trials = court.judge().try_all([Statement(urn, *text) for text in texts])
        return [trial.verdict for trial in trials]

    return of


@pytest.mark.parametrize(
    "layout",
    [
        "<p>Set at the depot.</p><p>Never null.</p>",
        "<p>Set at the depot</p><ul><li>Never&nbsp;null</li></ul>",
        "Set at the depot.<br/>Never null.",
        "Set at the depot.\n> **Note:** never null.",
        "Set at the depot.\n- [x] Never null",
        "Set at the depot \u00b7 Never null",
        "[Required] Set at the depot",
        '"Set at the depot. Never null."',
        "Set at the depot. Invariant: never null.",
    ],
)
def test_a_rule_is_read_through_its_markup(verdicts, layout):
    assert verdicts(("status", layout), ("courier", layout)) == [YES, NO]


@pytest.mark.parametrize(
    "layout",
    [
        "Parcels. Key columns: `{}` (never null), `fee`.",
        "Parcels. Column `{}` holds a name and is required.",
        "Parcels.\n- `{}` (required): set at the depot",
        "Parcels.\n\nColumn | Notes\n--- | ---\n{} | Never null",
        "Parcels.\n\n| Column | Notes |\n|---|---|\n| {} | Set at the depot<br>Never null |",
        "<table><tr><th>Field</th><th>Notes</th></tr><tr><td>{}</td><td>Required</td></tr></table>",
    ],
)
def test_a_rule_beside_a_columns_name_is_tried(verdicts, layout):
    assert verdicts((None, layout.format("status")), (None, layout.format("courier"))) == [YES, NO]


@pytest.mark.parametrize(
    "text",
    [
        "~~Never null.~~ Optional.",
        "Optional. <del>Never null.</del>",
        "<!-- Never null. -->",
        '<span style="text-decoration: line-through">Never null.</span>',
    ],
)
def test_what_is_struck_through_is_not_said(verdicts, text):
    assert verdicts(("courier", text)) == [PROSE]


def test_markup_in_quotes_is_a_value(court):
    court.table("pages", {"body": "TEXT"}, [("&amp;1",)])

    assert court.verdict("Always starts with `&amp;`.", "body", on="pages") == YES


@pytest.mark.parametrize("lead", ["", "Delivery status.", "Where the parcel is:"])
@pytest.mark.parametrize(
    ("entry", "between"),
    [
        ("\n- {}: a step", ""),
        ("\n* **{}** \u2013 a step", ""),
        ("\n- {}", ""),
        ("\n{} = a step", ""),
        (" {} = a step", ";"),
        (" {} (a step)", ","),
        (" {}", " |"),
    ],
)
def test_a_glossary_is_a_list_of_the_columns_values(verdicts, lead, entry, between):
    texts = [lead + between.join(map(entry.format, each)) for each in (STATUSES, STATUSES[:3])]

    assert verdicts(*(("status", text.strip()) for text in texts)) == [YES, NO]


@pytest.mark.parametrize(
    "layout",
    [
        "Status. Three of them are billed.\n{}",
        "Happy path:\n{}",
        "Status (partial list):\n{}",
        "Status.\n\n### Billed\n{}",
        "Status.\n{}\n- other: it went wrong",
        "Status.\n{}\n\nAnything else means that it went wrong.",
        "Status.\n{}\n\nSee the wiki for the full list.",
        "Status.\n{}\n\nThese are the usual three.",
        "Status (list not exhaustive).\n{}",
        "Status.\n{}, and so on",
        "Status.\n{}\n- otherwise: it went wrong",
    ],
)
def test_a_glossary_of_some_of_the_values_blocks_nothing(verdicts, layout):
    entries = "\n".join(f"- {each}: a step" for each in STATUSES[:3])

    assert verdicts(("status", layout.format(entries))) == [HELD]


def test_a_glossary_does_not_vouch_for_a_rule_in_a_gloss(verdicts):
    entries = "\n".join(f"{each} = a step" for each in STATUSES)

    assert verdicts(("status", f"Status.\n{entries}. Never null.")) == [HELD]


@pytest.mark.parametrize(
    "text",
    [
        "S1-S3: by van. S4-S5: by truck.",
        "Size: S1-S3 (van), S4-S5 (truck).",
        "From S1 to S3. Pallets are 4XL.",
    ],
)
def test_one_band_of_codes_is_not_all_of_them(court, text):
    court.table(
        "loads", {"size": "TEXT"}, [("S1",), ("S2",), ("S3",), ("4XL" if "4XL" in text else "S4",)]
    )

    assert court.verdict(text, "size", on="loads") == HELD


@pytest.mark.parametrize(
    "layout",
    [
        "Key columns: `{}` (PK), `{}` (PK).",
        "- `{}`: PK\n- `{}`: PK",
        "Composite key: `{}` (trip), `{}` (stop).",
    ],
)
def test_columns_that_are_each_marked_as_the_key_are_one_key(court, layout):
    court.table("stops", dict.fromkeys("abc", "INTEGER"), [(1, 1, 1), (1, 2, 1), (2, 1, 1)])

    assert [court.verdict(layout.format("a", each), on="stops") for each in "bc"] == [YES, NO]


def test_a_glossary_that_explains_few_of_the_rows_blocks_nothing(verdicts):
    assert verdicts(("stops", "Stops. 0 = direct; 1 = one hub; 2 = two hubs")) == [HELD]


@pytest.mark.parametrize(
    "entries",
    [
        "| Value | Meaning |\n|---|---|\n| -1 | unknown |\n| -9 | withheld |",
        "- Origin: the scanner\n- Counted: at each hub\n- Audited: yearly",
        "- source: scanner\n- owner: logistics\n- pii: none found",
        "Synonyms: halts | calls | hops",
        "upstream: scanner\nretention: two years",
    ],
)
def test_sentinels_and_properties_are_no_glossary(verdicts, entries):
    assert verdicts(("stops", f"Stops.\n\n{entries}")) == [PROSE]


@pytest.mark.parametrize(
    "text", ["`fee` (USD or EUR) is the price.", "Columns: `fee` (USD or EUR)."]
)
def test_units_in_brackets_after_a_column_are_not_its_values(verdicts, text):
    assert verdicts((None, text)) == [HELD]


@pytest.mark.parametrize(
    ("column", "true", "false"),
    [
        ("size", "From S1 (small) to S4 (large).", "From S1 (small) to S3 (large)."),
        ("stops", "Bounded at \u00b17.", "Bounded at \u00b15."),
        ("stops", "Floored at -1.", "Floored at zero."),
        ("stops", "Clamped to -1..7.", "Clamped to 0..7."),
        ("fee", "At least 1 when reported.", "At least 2 when reported."),
        ("size", "Only S1, S2, S3 and S4 are in use.", "Only S1 and S2 are in use."),
    ],
)
def test_a_plain_bound_or_list_is_tried(verdicts, column, true, false):
    assert verdicts((column, true), (column, false)) == [YES, NO]


@pytest.mark.parametrize(
    "text", ["No duplicates among non-null values.", "Unique, ignoring nulls."]
)
def test_leaving_nulls_aside_limits_nothing(verdicts, text):
    assert verdicts(("status", text), ("courier", text)) == [YES, NO]


def test_one_character_is_tried_for_its_kind_too(court):
    court.table("marks", {"mark": "TEXT"}, [("A",), ("B",)])
    texts = ["A single uppercase letter.", "A single lowercase letter.", "A single digit."]

    assert [court.verdict(text, "mark", on="marks") for text in texts] == [YES, NO, NO]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Primary key: `id` (integer), `driver` (FK, nullable).", YES),
        ("PK: `id` (integer), `driver` (optional).", YES),
        ("The primary key is `id` (an integer), and `driver` may be null.", YES),
        ("Unique on `trip` and `id` (nullable).", YES),
        ("One row per `trip` and `id` across the fleet.", YES),
        ("- `trip`: natural composite primary key\n- `id`: natural composite primary key", YES),
        ("One row per `trip` (the run), and `id` numbers the rows.", NO),
        ("Primary key: `trip` (text), `id` (surrogate, not part of the key).", NO),
        ("`id` is the surrogate primary key. `trip` is the natural primary key.", NO),
    ],
)
def test_a_column_that_is_named_beside_a_key_is_no_part_of_it(court, text, verdict):
    columns = dict.fromkeys(["id", "trip", "driver"], "INTEGER")
    court.table("stops", columns, [(1, 1, None), (2, 1, 5)])

    assert court.verdict(text, on="stops") == verdict


@pytest.mark.parametrize("lead", ["Choices", "Legend", "Colours"])
def test_a_list_after_an_unknown_word_is_not_passed_over(court, lead):
    court.table("vans", {"color": "TEXT"}, [("red",), ("green",), ("blue",), ("pink",)])

    assert court.verdict(f"Never null. {lead}: red | green | blue", "color", on="vans") == HELD
