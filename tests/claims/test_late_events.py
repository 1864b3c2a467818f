"""Events that come late, a second time, or never."""

import random
import time
from dataclasses import replace

import pytest

from datahub_freshness_action.claims.changes import review
from datahub_freshness_action.claims.changes.guard import Caller, SlotRequest
from tests.support.claims import AGENT, FALSE, PERSON, PROSE, TRUE

OURSELVES = "urn:li:corpuser:__datahub_system"


@pytest.fixture(autouse=True)
def orders(claiming):
    return claiming.table("orders")


def write(claiming, *arguments):
    """Returns its event. DataHub stamps in milliseconds, and no two writes here share one."""
    time.sleep(0.002)
    claiming.write("orders", *arguments)
    return claiming.world.hub.changes[-1]


def test_an_old_edit_by_a_person_does_not_end_a_later_claim_of_the_same_text(claiming, orders):
    running, pipeline = claiming.start(), claiming.pipeline()
    write(claiming, TRUE, AGENT)
    running.settle()
    edit = write(claiming, PROSE)
    write(claiming, TRUE, AGENT)
    running.settle()

    running.handle([edit])
    running.settle()
    review.reject(pipeline, pipeline.ledger.about([orders])[-1].id)

    assert claiming.value("orders") == PROSE


def reject_the_last(claiming):
    pipeline = claiming.pipeline()
    [claim] = [each for each in pipeline.ledger.written() if each.stands]
    review.reject(pipeline, claim.id)


def test_a_false_text_that_was_written_again_and_replaced_at_once_is_not_put_back(claiming):
    running = claiming.start()
    write(claiming, PROSE)
    write(claiming, FALSE, AGENT)
    running.settle()
    write(claiming, FALSE, AGENT)
    write(claiming, TRUE, AGENT)
    running.settle()

    reject_the_last(claiming)

    assert claiming.value("orders") == PROSE


def test_a_text_that_a_person_has_written_back_is_theirs(claiming):
    running = claiming.start()
    for text, actor in [(PROSE, AGENT), (TRUE, PERSON), (PROSE, PERSON), (FALSE, AGENT)]:
        write(claiming, text, actor)
    running.settle()

    assert claiming.value("orders") == PROSE
    assert not any(each.stands for each in claiming.pipeline().ledger.written())


def test_a_text_that_a_person_has_written_back_is_theirs_while_the_action_is_down(claiming):
    first = claiming.send("orders", PROSE)
    write(claiming, None)
    write(claiming, PROSE)

    second = claiming.send("orders", TRUE)

    assert second["status"] == "held"
    pipeline = claiming.pipeline()
    review.approve(pipeline, second["id"])
    for claim in (second, first):
        review.reject(pipeline, claim["id"])
    assert claiming.value("orders") == PROSE


def one_at_a_time(running):
    for event in running.take_events():
        running.handle([event])
    running.settle()


@pytest.mark.parametrize(("last_writer", "left"), [(AGENT, TRUE), (PERSON, FALSE)])
def test_a_revert_spares_a_false_text_that_has_been_written_again(claiming, last_writer, left):
    running = claiming.start()
    for text, actor in [(PROSE, PERSON), (FALSE, AGENT), (TRUE, PERSON), (FALSE, last_writer)]:
        write(claiming, text, actor)

    one_at_a_time(running)

    assert claiming.value("orders") == left


def test_an_append_to_a_false_text_that_was_not_heard_of_yet_falls_with_it(claiming):
    running = claiming.start()
    write(claiming, FALSE, AGENT)
    claiming.send("orders", f" {PROSE}", "append")

    one_at_a_time(running)

    assert claiming.value("orders") is None
    assert not any(each["review"] for each in claiming.claims())


def test_a_false_text_that_a_reviewer_put_back_before_it_was_heard_of_still_falls(claiming):
    running = claiming.start()
    write(claiming, FALSE, AGENT)
    claiming.send("orders", f" {PROSE}", "append")
    reject_the_last(claiming)

    running.settle()

    assert claiming.value("orders") is None


def test_an_append_to_a_claim_that_was_not_heard_of_yet_keeps_no_persons_text(claiming):
    running = claiming.start()
    write(claiming, TRUE, AGENT)
    claiming.send("orders", f" {PROSE}", "append")
    running.settle()

    assert claiming.send("orders", PROSE)["status"] == "committed"


def test_a_hard_delete_ends_a_claim_though_a_person_writes_its_text_again(claiming, orders):
    running = claiming.start()
    write(claiming, PROSE, AGENT)
    running.settle()
    claiming.hub.hard_delete(orders)
    write(claiming, PROSE)

    running.settle()

    assert [each["status"] for each in claiming.claims()] == ["superseded"]


def test_an_old_event_that_comes_for_the_first_time_makes_no_claim(claiming):
    running = claiming.start()
    lost = write(claiming, PROSE, AGENT)
    running.take_events()
    write(claiming, TRUE)
    write(claiming, PROSE, AGENT)
    running.settle()

    running.handle([lost])
    reject_the_last(claiming)

    assert claiming.value("orders") == TRUE


def test_a_claim_from_before_the_action_began_is_still_known_as_an_agents(claiming):
    first = claiming.send("orders", PROSE)
    running = claiming.start()

    write(claiming, TRUE, AGENT)
    running.settle()

    second = claiming.pipeline().ledger.written()[-1]
    assert (second.replaces, second.review) == (first["id"], None)


def test_a_missed_event_is_not_awaited_past_a_hard_delete(claiming, orders):
    claiming.send("orders", PROSE)
    running = claiming.start()
    claiming.hub.hard_delete(orders)
    running.settle()

    write(claiming, PROSE)
    write(claiming, TRUE, AGENT)
    running.settle()

    assert claiming.pipeline().ledger.written()[-1].hides_a_persons


def test_an_index_restore_makes_no_persons_text_an_agents(claiming):
    running = claiming.start()
    event = write(claiming, FALSE)
    running.settle()

    running.handle([replace(event, change_type="RESTATE", actor=AGENT)])
    running.settle()

    assert (claiming.value("orders"), claiming.claims()) == (FALSE, [])


class Story:
    """People and agents write the same few texts to one column, while the Action lags behind."""

    PLACE = ("orders", "status")

    def __init__(self, claiming, seed):
        self.claiming, self.chance = claiming, random.Random(seed)
        claiming.config["agents"] = self.chance.choice([[AGENT], [AGENT, OURSELVES]])
        self.proxys_user = self.chance.choice([AGENT, OURSELVES])
        self.pipeline, self.persons = claiming.pipeline(), None
        for _ in range(self.chance.choice([0, 0, 3])):
            self.send(self.another_text())
        self.running, self.first_event = claiming.start(), len(claiming.hub.changes)

    @property
    def text(self):
        return self.claiming.value(self.PLACE) or None

    @property
    def standing(self):
        return [each for each in self.pipeline.ledger.written() if each.stands]

    def another_text(self):
        return self.chance.choice([t for t in (TRUE, FALSE, PROSE, None) if t != self.text])

    def write(self, text, actor):
        time.sleep(0.002)
        self.claiming.write(self.PLACE, text, actor)

    def send(self, text):
        guard, slot = self.claiming.guard, self.claiming.slot(self.PLACE)
        answer = guard.decide(Caller(AGENT), [SlotRequest(slot, "set" if text else "remove", text)])
        if not answer.is_error:
            self.edit_another_column()
            self.write(text, self.proxys_user)
            guard.confirm(answer)
        elif answer.claims[0]["status"] == "held" and self.chance.random() < 0.3:
            review.approve(self.pipeline, answer.claims[0]["id"])

    def edit_another_column(self):
        if self.chance.random() < 0.3:
            self.claiming.write(("orders", "note"), str(self.chance.random()))

    def step(self):
        text, who = self.another_text(), self.chance.random()
        if who < 0.2:
            self.persons = text
            self.write(text, PERSON)
        elif who < 0.6:
            self.write(text, AGENT)
        else:
            self.send(text)
        self.edit_another_column()
        if self.chance.random() < 0.3:
            self.settle()
            for claim in self.standing if self.chance.random() < 0.4 else ():
                review.reject(self.pipeline, claim.id)
                if self.chance.random() < 0.4:
                    review.restore(self.pipeline, claim.id)

    def settle(self):
        self.claiming.world.advance("3s")
        for event in self.running.take_events() if self.chance.random() < 0.5 else ():
            self.running.handle([event])
        self.running.settle()

    def replay(self):
        events = self.claiming.hub.changes[self.first_event :]
        events = [each for each in events if each.aspect_name == "editableSchemaMetadata"]
        for event in events[self.chance.randint(0, len(events)) :]:
            self.running.handle([event])
        self.settle()


@pytest.mark.parametrize("seed", range(16))
def test_rejecting_every_claim_leads_back_to_the_last_text_of_a_person(claiming, seed):
    story = Story(claiming, seed)
    for _ in range(10):
        story.step()
    story.settle()
    before = story.pipeline.ledger.written()

    story.replay()

    assert story.pipeline.ledger.written() == before
    while standing := story.standing:
        [claim] = standing
        assert (claim.value or None) == story.text != FALSE
        review.reject(story.pipeline, claim.id)
    assert story.text == story.persons
