"""No text can make reading slow, or make it fail in any way but by a stated limit."""

import importlib
import pkgutil
import re
import sys
from re import _parser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datahub_freshness_action.claims.decide import reading
from datahub_freshness_action.claims.decide.limits import LONGEST_TEXT, MOST_PROPOSITIONS, OverLimit
from datahub_freshness_action.claims.decide.propositions import Subject
from datahub_freshness_action.claims.decide.reading.phrasings.order import ABOUT_COLUMN, ABOUT_TABLE
from datahub_freshness_action.claims.decide.reading.rules import read

COLUMNS = ("order_id", "status", "amount", "order_date")
PIECES = (  # noqa: SIM905
    "one of|one row per|never null|between|and|or|when|status|is|`amount`|`x_id`|only|orders|from"
    "|to|2018-02-31|May|2018|q4|0|-1|999999999999999999 billion|\u017fix|characters|rows|every"
    "|minutes|refreshed|times a day|foreign key to|unique|primary key|built from|finalized|a.b|_"
    "|this table|the id|optional|`^a{2}$`|`^[`|where"
    "|max length|(|)|[|]|,|;|:|.|`|'|\"|**|\n|\n- |\n# |\x1b[2J|\x00|=|<"
).split("|")


def calls_to_read(text: str, column: str | None) -> int:
    count = 0

    def note(*_: object) -> None:
        nonlocal count
        count += 1

    before = sys.getprofile()
    sys.setprofile(note)
    try:
        read(text, Subject("orders", COLUMNS, column), {})
    finally:
        sys.setprofile(before)
    return count


def test_a_text_is_refused_past_the_longest():
    subject = Subject("orders", COLUMNS, None)
    assert read("x" * LONGEST_TEXT, subject, {}) == []

    with pytest.raises(OverLimit, match="Shorten it"):
        read("x" * (LONGEST_TEXT + 1), subject, {})


def test_a_text_is_refused_past_the_most_propositions():
    subject = Subject("orders", COLUMNS, "amount")
    rules = [f"At most {number}." for number in range(MOST_PROPOSITIONS + 1)]
    assert len(read(" ".join(rules[1:] * 2), subject, {})) == MOST_PROPOSITIONS

    with pytest.raises(OverLimit, match="51 statements"):
        read(" ".join(rules), subject, {})


def test_statements_that_cannot_be_tested_are_not_refused_and_only_the_first_are_kept():
    text = " ".join(f"Null for kind {number}." for number in range(3 * MOST_PROPOSITIONS))

    assert len(read(text, Subject("orders", COLUMNS, "amount"), {})) == MOST_PROPOSITIONS


def test_no_pattern_can_match_an_unbounded_stretch_of_text():
    """So one attempt to match costs the same however long the text is."""
    patterns = [rule.pattern for rule in ABOUT_COLUMN + ABOUT_TABLE]
    for each in pkgutil.walk_packages(reading.__path__, f"{reading.__name__}."):
        for value in vars(importlib.import_module(each.name)).values():
            inner = value.values() if isinstance(value, dict) else [value]
            patterns += [found for found in inner if isinstance(found, re.Pattern)]

    trees = {each.pattern: repr(_parser.parse(each.pattern)) for each in patterns}

    assert len(trees) > 100
    assert [source for source, tree in trees.items() if ", MAXREPEAT, " in tree] == []


@pytest.mark.parametrize("column", [None, "status"])
@pytest.mark.parametrize(
    "piece",
    [
        "a, ", "one of `a`, ", "(", "(a) ", "`", "pk; pk, plus; ", "unique and ", "is ",
        "as mmdd;",
        "boolean as ", "Never null. ", "- `amount`: a\n", "| a | b |\n", "x:\n- a\n", "a with ",
        "`amount` and ", "when status is a, ", "built from `a_b`, ", "a b: ", "never after, ",
        "a = b; ", "a (b), ", "A = b\n", "<li>a</li>", "a | b\n--- | ---\n", "~~a ",
    ],
)  # fmt: skip
def test_twice_the_text_takes_twice_the_steps(piece, column):
    text = piece * (1200 // len(piece))

    assert calls_to_read(text * 2, column) <= 2.4 * calls_to_read(text, column)


@settings(max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14),
    st.sampled_from([None, *COLUMNS]),
)
def test_any_text_is_read_into_propositions_on_known_columns_that_quote_it(pieces, column):
    text = " ".join(pieces)

    found = read(text, Subject("orders", COLUMNS, column), {"finalized": "status is one of a, b"})

    for each in found:
        assert set(each.quote.split()) <= set(text.split())
        assert each.kind == "column_exists" or getattr(each, "column", None) in (None, *COLUMNS)
