"""The terse style of a data dictionary, whose figures and brackets are often no rules."""

import pytest

YES, NO, HELD, PROSE = "SUPPORTED", "CONTRADICTED", "UNSUPPORTED", "UNVERIFIABLE"


@pytest.fixture
def verdict(court):
    def of(text, values, column="amount"):
        native = {int: "INTEGER", float: "REAL", str: "TEXT"}[type(values[0])]
        rows = [(each, 1987 + place) for place, each in enumerate(values)]
        court.table("survey", {column: native, "year": "INTEGER"}, rows)
        return court.verdict(text, column, on="survey")

    return of


@pytest.mark.parametrize(
    ("text", "values", "expected"),
    [
        ("Emissions, 1751-2014.", [3, 9, 2000], HELD),
        ("percent change in pay, 89-90", [-3, 9, 12], HELD),
        ("Residents (18-64).", [900, 4000, 120], HELD),
        ("Residents (18-64).", [20, 30, 64], YES),
        ("Age, 18-64.", [20, 30, 70], NO),
        ("Rating, 1-5.", [7, 8, 9], NO),
        ("Ranges from 18 to 64.", [900, 4000, 120], NO),
        ("Credit score (300-850).", [10, 20, 30], NO),
        ("pay - pay_1; year > 1987", [1, 2, 3], HELD),
        ("Amount paid; `year` must be >= 1990.", [1, 2, 3], NO),
    ],
)
def test_a_bare_pair_of_numbers_may_be_years_or_ages(verdict, text, values, expected):
    assert verdict(text, values) == expected


def test_a_pair_of_ages_in_a_column_of_ages_is_its_range(verdict):
    assert verdict("Age in years, 0-120.", [150, 200, 300], "age") == NO


@pytest.mark.parametrize(
    ("text", "values", "expected"),
    [
        ("range: 132.1-193.0", [132.08, 150.0, 193.04], HELD),
        ("range: 132.1-193.0", [132.1, 150.0, 193.0], YES),
        ("range: 132.1-193.0", [132.0, 150.0, 193.0], NO),
        ("Between 18 and 65.", [18.0, 40.0, 65.4], HELD),
        ("range: 9-113", [8.96, 40.0, 113.0], HELD),
        ("range: 0-113", [-0.2, 40.0, 113.0], NO),
        ("Between 0 and 1.", [0.0, 0.5, 1.2], NO),
        ("Between 0 and 100.", [-0.2, 50.0, 99.0], NO),
        ("Never above 65.", [18.0, 40.0, 65.4], NO),
        ("Maximum: 65.", [18.0, 40.0, 65.4], NO),
        ("Minimum: 132.1. Maximum: 193.0.", [132.08, 150.0, 193.04], HELD),
        ("Must be between -180 and 180.", [-180.4, 0.0], NO),
    ],
)
def test_the_ends_of_an_observed_range_may_be_rounded(verdict, text, values, expected):
    assert verdict(text, values) == expected


@pytest.mark.parametrize(
    "text",
    [
        "=1 if visits is 3, 4, or 5",
        "=1 if action == 1 or 2",
        "=1 if weekend or holiday",
        "1 if weekday is 6 or 7.",
        "1 for grades 3, 4 or 5.",
        "TRUE if the call ends in 'win' or 'won', FALSE if not",
        "`log`(yearly payment) or 0 if no payment",
    ],
)
def test_the_words_of_a_condition_or_a_formula_are_no_values(verdict, text):
    assert verdict(text, [0, 1, 1, 0]) in (PROSE, HELD)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        (
            'Text giving one of 7 different combinations of 2 place categories: "Desk", "Van"',
            ["Desk", "Van", "Desk, Van"],
        ),
        (
            "Number of cups per day, coded in intervals with interval boundaries: (0,5,10,20)",
            [1, 2, 5],
        ),
        (
            "Agency. NPS = National Park Service, BLM = Bureau of Land Management, "
            "USFS = US Forest Service",
            ["NPS", "BLM", "State of Montana"],
        ),
        ("Either `yes`, `no` or missing.", ["yes", "no", "Missing"]),
        ("Answer. Y = yes, N = no, D = declined, blank = not asked", ["Y", "N", "blank"]),
    ],
)
def test_a_list_of_parts_or_of_meanings_may_leave_values_out(verdict, text, values):
    assert verdict(text, values, "cups_intervals") == HELD


def test_a_word_for_no_value_excuses_no_other(verdict):
    assert verdict("Either `yes`, `no` or missing.", ["yes", "no", "maybe"]) == NO


def test_a_stop_inside_the_last_quotes_may_be_the_sentences(verdict):
    assert verdict("Either `a`, `b` or `c.`", ["a", "b", "c"]) == HELD


@pytest.mark.parametrize(
    ("text", "values", "expected"),
    [
        ("One of urban, small/mid, rural.", ["urban", "small/mid"], HELD),
        ("One of `a`/`b`.", ["a", "c"], NO),
        ("One of urban, small/mid, rural.", ["urban", "coastal"], NO),
        ("One of urban, small/mid, rural.", ["urban", "mid"], YES),
        ("The season of the race, ex. 2015/2016", ["2012/2013"], PROSE),
        ("Region (ex: north, south or east)", ["west"], PROSE),
        ("Price ex. VAT. Never negative.", [-1, 2], NO),
        ("Pay ex. bonus, never negative.", [-1, 2], NO),
        ("Failure (binary NA/1)", [1, None], YES),
    ],
)
def test_a_slash_may_be_in_a_value_and_ex_brings_examples(verdict, text, values, expected):
    assert verdict(text, values, "kind") == expected


def test_a_range_that_repeats_the_columns_name_says_who_is_counted(verdict):
    assert verdict("18 to 44 Years", [2.4, 5.6], "rate_18_44") == HELD


@pytest.mark.parametrize(("table", "expected"), [("indicators", HELD), ("countries", NO)])
def test_the_unique_code_of_another_thing_may_repeat(court, table, expected):
    court.table(table, {"code": "TEXT"}, [("ABW",), ("ABW",), ("AFG",)])
    text = "Unique three-letter code identifying the country"
    assert court.verdict(text, "code", on=table) == expected


@pytest.mark.parametrize("value", ["a\u200b", "\ufeffa", "mid\u2013term", "men\u2019s"])
@pytest.mark.parametrize(("other", "expected"), [(None, HELD), ("z", NO)])
def test_a_listed_value_may_be_stored_just_as_it_was_typed(verdict, value, other, expected):
    assert verdict(f"One of `{value}`, `b`.", [other or value, "b"], "kind") == expected


def test_a_value_that_looks_like_a_function_is_a_value_in_a_list(verdict):
    text = "Scale: log(base 10), linear or sqrt."
    assert verdict(text, ["log", "linear", "other_scale"], "scale") == NO


def test_a_quotient_is_no_list(verdict):
    assert verdict("time period, 1-6 = (week/2)", [1, 2, 3]) == YES


@pytest.mark.parametrize(
    "text",
    [
        "One of `a` for active, `b` or `c`.",
        "One of `a` for tier 1, `b` or `c`.",
        "Must be `a`(default), `b` or `c`.",
        "One of \u2060`a`, `b`\u200b or `c`",
    ],
)
@pytest.mark.parametrize(("last", "expected"), [("c", YES), ("d", NO)])
def test_a_list_is_read_past_a_gloss_or_a_stray_mark(verdict, text, last, expected):
    assert verdict(text, ["a", "b", last]) == expected


@pytest.mark.parametrize(
    ("text", "values", "expected"),
    [
        ("range: 0 (negative) - 1 (positive)", [0.0, 0.5, 1.0], YES),
        ("range: 0 (negative) - 1 (positive)", [0.0, 0.5, 2.0], NO),
        ("From 0 (false) to 3 (unique).", [0, 3, 3], HELD),
        ("From 1 (poor) to 5 (best, required).", [1, None], HELD),
        ("From 1 (low) to 5 (whole numbers).", [1.5, 2.0], HELD),
        ("From 10 (exclusive of tax) to 100.", [10, 100], HELD),
        ("From 1 (very exclusive) to 5 (very inclusive).", [1, 5], HELD),
        ("From 1 (optional) to 5 (required).", [1, None], HELD),
        ("From 0 (low) to 5 (one of 0, 2, 5).", [0, 1], HELD),
        ("Between 0 and 360 (not included).", [0, 359], HELD),
        ("Between 0 and 360 (not included).", [1, 360], NO),
        ("Between 0 and 360, exclusive.", [0, 359], NO),
        ("From 0 (full) to 2 (not included).", [1, 2], HELD),
        ("Between 0 and 1, exclusive of both ends.", [0.0, 0.5], HELD),
        ("From 0 (min) to 1, both exclusive.", [0.0, 0.5], NO),
        ("From 0 (non-zero) to 1.", [0.0, 0.5], HELD),
        ("From 1 (or 0, if unrated) to 5.", [0, 5], HELD),
        ("0 (exclusive) - 2 (public)", [0, 2], HELD),
        ("From 0 (included) to 1 (not included).", [0.0, 0.5], YES),
        ("From 0 (included) to 1 (not included).", [0.0, 1.0], NO),
        ("From 0 (excluded) to 1.", [0.0, 0.5], NO),
        ("From 0 to 10 (exclusive).", [0, 9], HELD),
        ("From 0 to 10 (exclusive).", [1, 10], NO),
        ("1 (low, poor or bad) to 5 (good, great or best)", [1, 3, 5], YES),
        ("From 0 (inclusive) to 1 (exclusive).", [0.0, 0.5], YES),
        ("From 0 (inclusive) to 1 (exclusive).", [0.0, 1.0], NO),
        ("From 0 (exclusive) to 1 (inclusive).", [0.0, 1.0], NO),
        ("From 1 (low) to 5 (high, never null).", [1, None], NO),
        ("From 0 to 3 (unique).", [0, 3, 3], NO),
    ],
)
def test_brackets_after_both_ends_of_a_scale_name_the_ends(verdict, text, values, expected):
    assert verdict(text, values) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The link in the email.", PROSE),
        ("Name used, in the URL", PROSE),
        ("Given in an email.", HELD),
        ("Must be an email.", NO),
        ("Stored as an email.", NO),
        ("Stored in a JSON string.", NO),
        ("Found in the JSON payload.", HELD),
        ("Sent as an email.", HELD),
        ("Found in a JSON payload.", HELD),
        ("In the email format.", NO),
        ("Stored in JSON.", NO),
        ("Formatted as an email address.", NO),
    ],
)
def test_where_a_value_is_found_is_not_its_format(verdict, text, expected):
    assert verdict(text, ["first", "second"], "label") == expected


@pytest.mark.parametrize(
    ("text", "values", "expected"),
    [
        ("3 digit alphabetic code", ["USD", "EUR"], HELD),
        ("3 digit alphabetic code", ["USD", "EURO"], NO),
        ("Three digit shop currency code", ["USD", "EUR"], HELD),
        ("Three digit shop code", ["840", "978", "E12"], NO),
        ("3-digit code (alphanumeric).", ["840", "978", "E12"], YES),
        ("3-digit code, never alphanumeric.", ["840", "978", "E12"], NO),
        ("3-digit code without alpha characters.", ["840", "978", "E12"], NO),
        ("Must be a 3-digit number.", ["USD", "EUR"], NO),
        ("Exactly three digits.", ["USD", "EUR"], NO),
        ("5-digit ZIP code.", [2134, 90210], HELD),
        ("5-digit ZIP code.", ["2134", "90210"], NO),
        ("5-digit ZIP code.", [2134, 90210, 123456], NO),
    ],
)
def test_digits_may_mean_characters_and_a_number_drops_its_zeros(verdict, text, values, expected):
    assert verdict(text, values, "code") == expected


@pytest.mark.parametrize("text", ["Level of education required.", "Unique, value required."])
def test_required_after_a_noun_may_be_a_rule_on_nulls(verdict, text):
    assert verdict(text, ["some", None], "level") == HELD


@pytest.mark.parametrize(
    ("table", "noun", "expected"),
    [
        ("journal_entry_line", "journal entry", HELD),
        ("order_line_taxes", "order line", HELD),
        ("int_order_line_joined", "order line", HELD),
        ("order_line_items", "order line", NO),
        ("journal_entries", "journal entry", NO),
    ],
)
def test_the_start_of_a_tables_name_may_be_its_parent(court, table, noun, expected):
    column = f"{noun.replace(' ', '_')}_id"
    court.table(table, {"place": "INTEGER", column: "INTEGER"}, [(1, 7), (2, 7), (3, 8)])
    assert court.verdict(f"Unique identifier for the {noun}.", column, on=table) == expected


@pytest.mark.parametrize(
    ("table", "column", "text", "values", "expected"),
    [
        ("results", "id", "unique player id", [1, 1, 1, 2, 2], HELD),
        ("results", "id", "unique player id", [1, 1, 2, 3, 4], NO),
        ("players", "id", "unique player id", [1, 1, 1, 2, 2], NO),
        ("customers", "customer_id", "Unique id of the client.", [1, 1, 2, 2], NO),
        ("credits", "id", "Unique number allocated to the movie", [1, 1, 1, 2, 2], HELD),
        ("order_tax_lines", "line", "Unique id of the order line.", [1, 1, 1, 2, 2], HELD),
        ("order_tax_lines", "line", "Unique id of the row.", [1, 1, 1, 2, 2], NO),
    ],
)
def test_an_id_that_mostly_repeats_may_be_anothers(court, table, column, text, values, expected):
    court.table(table, {column: "INTEGER"}, [(each,) for each in values])
    assert court.verdict(text, column, on=table) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**Primary Key**: `shop, day`", YES),
        ("One row per `shop + day`.", YES),
        ("Primary key: `shop', 'day`", YES),
        ("Primary key: `shop & day`", YES),
        ("Unique on `shop,city`.", NO),
        ("Primary key: `shop, week_no`", NO),
        ("Primary key: `shop || day`", HELD),
        ("Source: https://example.org/shops", PROSE),
        ("Source: www.example.org", PROSE),
    ],
)
def test_a_whole_key_or_an_address_is_no_name(court, text, expected):
    columns = {"shop": "INTEGER", "day": "INTEGER", "city": "TEXT"}
    court.table("takings", columns, [(1, 1, "Oslo"), (1, 2, "Oslo"), (2, 1, "Rome")])
    assert court.verdict(text, on="takings") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The day (formatted as `month/day/year` or `m/dd/yy`).", HELD),
        ("Format: `YYYY-MM` or `YYYY`.", HELD),
        ("Either `YYYY-MM-DD` or `DD/MM/YYYY`.", HELD),
        ("Written as `first.last` or `flast`.", HELD),
        ("Format: `csv` or `json`.", NO),
        ("Double room type", HELD),
        ("Float release indicator", HELD),
        ("Stored as a float.", NO),
    ],
)
def test_a_form_is_no_value_and_a_plain_word_no_type(verdict, text, expected):
    assert verdict(text, ["csv", "xml"], "label") == expected


def test_the_forms_in_a_column_of_formats_are_its_values(verdict):
    assert verdict("File format: `csv` or `json`.", ["pdf", "docx"], "file_format") == NO


def test_episodes_are_numbered_within_their_season(court):
    columns = {"season": "INTEGER", "episode": "INTEGER"}
    court.table("ratings", columns, [(1, 1), (1, 2), (2, 1)])
    court.table("reruns", columns, [(1, 1), (1, 1), (2, 1)])
    verdicts = [court.verdict("One row per episode.", on=each) for each in ("ratings", "reruns")]
    assert verdicts == [YES, NO]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A data frame with 2 rows and 2 variables.", YES),
        ("A data frame with 2 rows and 6 variables.", HELD),
        ("Covers 2018/03/01 to 2018/12/31.", YES),
        ("Covers 2018/08/01 to 2018/12/31.", NO),
        ("Data since 2018/08/01.", NO),
        ("Data since 2018.08.01.", NO),
        ("Data for 2018/19.", HELD),
        ("Data for 2011-12.", HELD),
        ("Data for 2011-11.", NO),
        ("Covers 2010-11 to 2012-06.", NO),
    ],
)
def test_a_figure_is_not_supported_on_its_first_part(court, text, expected):
    rows = [(1, "2018-03-01"), (2, "2018-11-01")]
    court.table("visits", {"visit_id": "INTEGER", "day": "DATE"}, rows)
    assert court.verdict(text, on="visits") == expected
