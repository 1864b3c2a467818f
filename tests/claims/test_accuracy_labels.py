"""The accuracy benchmark's labels are borne out by its rows."""

from dataclasses import replace

import pytest

from benchmarks.claims.accuracy import cases, published, twins
from tests.support.data import data_folder


def _has_a_twin_for_each_checkable_text(corpus):
    false = [each.description for each in twins.questions(corpus) if not each.is_true]
    return false and false == [each for each in corpus.descriptions if each.kind]


def test_our_sentences_are_true_and_their_twins_false(tmp_path):
    assert all(map(_has_a_twin_for_each_checkable_text, cases.ours(tmp_path)))


def test_the_published_texts_are_true_and_their_twins_false(tmp_path):
    if not (data := data_folder() / "descriptions").is_dir():
        pytest.skip("the public test data is absent; set FRESHNESS_TEST_DATA to its folder")

    assert all(map(_has_a_twin_for_each_checkable_text, published.corpora(data, tmp_path)))


@pytest.mark.parametrize(
    "label",
    [
        {"holds": ["phone is not null"]},
        {"holds": ["email is not null"], "false_rows": "update customers set phone = null"},
        {"false_text": "Every row has an email.", "fails": ["email is not null"]},
    ],
)
def test_a_wrong_label_stops_the_benchmark(tmp_path, label):
    wrong = cases.Description(cases.TUNING, "customers", "Complete.", "not_null", **label)

    with pytest.raises(SystemExit, match=r"customers \(not_null\)"):
        twins.questions(replace(cases.ours(tmp_path)[0], descriptions=[wrong]))
