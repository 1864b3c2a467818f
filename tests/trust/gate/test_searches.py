"""Finding datasets, alternatives and teams."""

import pytest

from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.urns import dataset_urn
from datahub_freshness_action.freshness.measure.on_demand import OnDemandMeasurer
from datahub_freshness_action.trust.decide.model import Model
from datahub_freshness_action.trust.decide.teams import Member
from datahub_freshness_action.trust.mcp.gate import MOST_CANDIDATES, Gate
from datahub_freshness_action.trust.scoring.assess import assess


def test_matches_come_closest_name_first_with_tier_and_state(gate, trusting, hub):
    trusting.dataset("a_orders_backup")
    trusting.perfect("orders", age="3d")
    trusting.perfect("orders_v2")
    trusting.perfect("customers")
    trusting.set_siblings(dataset_urn("dbt", "shop.main.orders"), "orders")
    trusting.measure()
    hub.faults.empty_pages = 1

    found = gate.find_datasets('"Orders"*', 8)

    assert [(m.name, m.tier, m.state, m.allowed) for m in found.matches] == [
        ("sqlite:shop.main.orders", "silver", "STALE", False),
        ("sqlite:shop.main.orders_v2", "gold", "FRESH", True),
        ("sqlite:shop.main.a_orders_backup", "unrated", "FRESH", False),
    ]
    assert not found.truncated
    first = gate.find_datasets("orders", 1)
    assert (first.matches, first.truncated) == (found.matches[:1], True)


def test_a_match_that_cannot_be_read_is_named_and_not_rated(stored_gate, trusting, hub):
    shown, hidden = trusting.perfect("orders"), trusting.perfect("orders_v2")
    hub.faults.unreadable = {hidden: 403}

    found = stored_gate.find_datasets("orders", 8)

    assert ([match.urn for match in found.matches], found.unreadable) == ([shown], [hidden])


def test_a_query_needs_a_word(stored_gate):
    with pytest.raises(ExplainedError, match="no word to search for"):
        stored_gate.find_datasets(" * ", 8)


@pytest.mark.parametrize("measures", [False, True])
def test_alternatives_pass_the_gate_and_come_best_first(trusting, world, measures):
    def elsewhere(instance, name, age="0s", **signals):
        world.path = world.directory / f"{instance}.db"
        entry = {"platform_instance": instance, "url": f"sqlite:///{world.path}"}
        databases.append(world.database | entry)
        world.load(name, age)
        urn = dataset_urn("sqlite", f"{instance}.main.{name}")
        return trusting.perfect(urn, age=None, **signals)

    databases = [world.database]
    asked = trusting.perfect("orders", age="3d")
    node = dataset_urn("dbt", "shop.main.orders")
    silver = elsewhere("a", "orders", passing=1)
    gold = elsewhere("b", "ORDERS", passing=3)
    sibling = elsewhere("c", "sales")
    elsewhere("d", "orders", "3d")
    elsewhere("e", "orders", passing=0, tags=["daily_refresh", "trust_gold"])
    elsewhere("f", "orders_v2")
    trusting.set_siblings(asked, node, sibling)
    world.scan(write=True, databases=databases)
    gate = Gate(
        trusting.service(),
        OnDemandMeasurer(world.monitor(databases=databases)) if measures else None,
    )

    assert [each.urn for each in gate.find_alternatives(asked).alternatives] == [
        sibling,
        gold,
        silver,
    ]
    assert gate.find_alternatives(world.urn("typo")).status == "not_found"


def test_a_table_is_no_alternative_to_itself_through_its_dbt_node(gate, trusting):
    node, table = dataset_urn("dbt", "shop.main.orders"), trusting.perfect("orders")
    trusting.set_siblings(node, table)
    trusting.measure()

    assert gate.find_alternatives(table).alternatives == []
    assert gate.find_alternatives(node).alternatives == []


def test_only_so_many_alternatives_are_looked_at(stored_gate, trusting, hub):
    for number in range(MOST_CANDIDATES + 2):
        urn = trusting.dataset(dataset_urn("postgres", f"db{number}.orders"), age=None)
    hub.faults.unreadable = {dataset_urn("postgres", "db9.orders"): 403}  # The last in URN order.

    found = stored_gate.find_alternatives(urn)

    assert (found.truncated, found.unreadable) == (True, [])


def test_the_leaderboard_says_when_it_has_no_history_and_then_shows_movement(trusting, world):
    service = trusting.service()
    gate, model = Gate(service, None), service.config.scoring

    def score():
        [(_, found)] = assess(service.catalog, [urn], model, world.now)
        with service.open_history(writable=True) as history:
            history.save([Member(urn, found.domains, found.rating, downstreams=0)])
            history.take_snapshot(model, world.now)
        return gate.get_team_leaderboard()

    urn = trusting.dataset("orders", passing=4, team="sales")
    assert "no history yet" in gate.get_team_leaderboard().note
    assert not trusting.history_path.exists()
    assert "no score from last week" in score().note

    world.advance("7d")
    trusting.set_owners("orders", "sales")
    assert [(team.rank, team.score, team.score_change) for team in score().teams] == [(1, 55, 20)]


def test_the_leaderboard_goes_by_the_rules_that_its_scores_were_made_by(trusting, world):
    urn = trusting.dataset("orders", passing=4, team="sales")
    service = trusting.service()
    old = Model(thresholds={"bronze": 5, "silver": 10, "gold": 90})
    [(_, found)] = assess(service.catalog, [urn], old, world.now)
    with service.open_history(writable=True) as history:
        history.save([Member(urn, found.domains, found.rating, downstreams=0)])
        history.take_snapshot(old, world.now)

    [team] = Gate(service, None).get_team_leaderboard().teams

    assert (team.score, team.tier) == (35, "silver")
