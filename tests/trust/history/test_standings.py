import pytest

from datahub_freshness_action.trust.decide.model import Model
from datahub_freshness_action.trust.decide.weeks import WEEK
from datahub_freshness_action.trust.leaderboard import movement, standings
from tests.support.history import MODEL, MONDAY, member, set_scores, team

pytestmark = pytest.mark.parametrize("history_url", ["sqlite"], indirect=True)


def test_equal_scores_share_a_rank_and_unrated_teams_come_last_without_one(history):
    set_scores(history, a=None, b=35, c=75, d=75, e=100)
    history.name_teams({team("d"): "Billing", team("c"): " "})

    table = [(row.rank, row.name, row.tier) for row in standings(history, MODEL, MONDAY)]

    assert table == [
        (1, "e", "gold"),
        (2, "Billing", "silver"),
        (2, "c", "silver"),
        (4, "b", "at_risk"),
        (None, "a", "unrated"),
    ]


def test_movement_is_from_last_weeks_snapshot_to_now(history):
    set_scores(history, riser=35, faller=100, still=55, newly_rated=None)
    history.take_snapshot(MODEL, MONDAY - WEEK)
    set_scores(history, riser=55)
    history.take_snapshot(MODEL, MONDAY)
    set_scores(history, riser=80, faller=75, newly_rated=35, new=35)

    assert {row.name: movement(row) for row in standings(history, MODEL, MONDAY)} == {
        "riser": "+45 points, up 2 places",
        "faller": "-25 points, down 1 place",
        "still": "same score, down 1 place",
        "newly_rated": None,
        "new": None,
    }


@pytest.mark.parametrize(
    ("model", "weeks_ago"), [(MODEL, 2), (Model(thresholds={"gold": 90}), 1)], ids=["gap", "model"]
)
def test_there_is_no_movement_across_a_gap_or_a_change_of_model(history, model, weeks_ago):
    set_scores(history, ops=35)
    history.take_snapshot(model, MONDAY - weeks_ago * WEEK)
    set_scores(history, ops=75)

    [row] = standings(history, MODEL, MONDAY)

    assert (row.score, row.score_change, row.rank_change) == (75, None, None)


def test_each_team_is_told_its_best_next_step(history):
    set_scores(history, done=100, stale=80, bare=75)
    history.save([member(f"t{n}", None if n else 75, "unrated") for n in range(5)])

    assert [row.next_step for row in standings(history, MODEL, MONDAY)] == [
        None,
        "Declare cadences, and load on time (up to +20)",
        "Describe datasets and fields, and link glossary terms (up to +25)",
        "Add a check to 2 more of its datasets, to be rated",
    ]


def test_a_team_is_gold_only_with_a_gold_dataset(history):
    set_scores(history, never_fresh=80, mixed=80)
    history.save([member("fresh", 100, "mixed")])

    tiers = {row.name: (row.score, row.tier) for row in standings(history, MODEL, MONDAY)}

    assert tiers == {"never_fresh": (80, "silver"), "mixed": (90, "gold")}


def test_two_domains_of_one_name_are_told_apart(history):
    set_scores(history, eu=75, us=55, ops=35)
    history.name_teams({team("eu"): "Finance", team("us"): "finance", team("ops"): "Ops"})

    names = [row.name for row in standings(history, MODEL, MONDAY)]

    assert names == ["Finance (eu)", "finance (us)", "Ops"]
