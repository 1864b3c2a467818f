"""What people are told about a case."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate
from shlex import quote
from typing import Any

from datahub_freshness_action.catalog.links import link_to
from datahub_freshness_action.catalog.read.impact import Impact
from datahub_freshness_action.common.digests import digest
from datahub_freshness_action.common.markdown import escaped
from datahub_freshness_action.common.text import counted, listed, printable, shortened
from datahub_freshness_action.common.times import roughly
from datahub_freshness_action.common.urns import entity_id, short_name
from datahub_freshness_action.freshness.decide.cases import Case, Ending
from datahub_freshness_action.freshness.decide.finding import Finding
from datahub_freshness_action.freshness.outputs.alerts.conditions import DATABASE
from datahub_freshness_action.notify.messages import ALERT_KEY, Item, Message

_MOST_LISTED = 50
_MOST_IN_A_DIGEST = 20
# A message that grows past the outbox's limit would lose all its data.
_BYTES_FOR_THE_REST = 40_000
RESOLUTIONS: dict[Ending, str] = {
    "recovered": "The data is fresh again.",
    "folded": "It is stale, for a cause that is tracked elsewhere: see freshness.causes.",
    "dropped": "This pipeline no longer monitors the dataset.",
}


@dataclass(frozen=True)
class Story:
    """One opening of a case, with all that its incident and its messages need."""

    pipeline: str
    web: str
    key: str
    case: Case
    findings: Sequence[Finding]
    """Those of the members that were just read. Never empty while a case is being announced."""

    @property
    def is_database(self) -> bool:
        return self.key.startswith(DATABASE)

    @property
    def name(self) -> str:
        return printable(
            self.key.removeprefix(DATABASE) if self.is_database else short_name(self.key)
        )

    @property
    def datasets(self) -> frozenset[str]:
        return frozenset(finding.urn for finding in self.findings)

    @property
    def lead(self) -> Finding:
        return next((each for each in self.findings if each.urn == self.key), self.findings[0])

    @property
    def identity(self) -> tuple[str, str, str]:
        """What the ids of its incident and its messages are made from."""
        pipeline, generation = self.case.opened_as or (self.pipeline, self.case.generation)
        return pipeline, self.key, str(generation)

    def message_id(self, kind: str) -> str:
        return digest(*self.identity, kind)


def title(story: Story) -> str:
    lead, name = story.lead, shortened(story.name, 200)
    if story.is_database:
        return f"The database {name} cannot be read"
    if lead.urn == story.key and lead.reason:
        return f"{name} is broken: it can no longer be measured"
    if lead.urn == story.key:
        nuance = {
            "unattributed": ", for a cause that is not known",
            "echo": ": its own load has stopped too",
        }
        return f"{name} is stale{nuance.get(lead.attribution.role or '', '')}"
    state = "is stale or broken" if lead.attribution.role == "echo" else "cannot be measured"
    return f"Stale data waits on {name}, which {state}"


def opening(story: Story, impact: Impact | None) -> Message:
    lead = story.lead
    if impact is None:
        facts = (
            ("Reason", lead.reason or ""),
            ("Unmeasured", f"at least {counted(len(story.findings), 'dataset')}"),
        )
        data = {"database": story.name, "reason": lead.reason, "pipeline": story.pipeline}
        kind, link = "database_unreadable", link_to(story.web, lead.urn)
        return Message(
            story.message_id(kind), kind, title(story), lead.detail, facts, link=link, data=data
        )
    affected = counted(len(impact.datasets), "dataset")
    if impact.dashboards:
        affected += f" and {counted(len(impact.dashboards), 'dashboard')}"
    elif not impact.datasets:
        affected = "nothing"
    owners = sorted(impact.owners)
    return Message(
        story.message_id("stale"),  # A case has one opening, whichever way it began.
        "broken" if lead.reason else "stale",
        title(story),
        " ".join(filter(None, (_advice(story), lead.detail))),
        (
            *_numbers(story),
            ("Affected downstream", affected),
            ("Owners", listed(map(entity_id, owners), limit=10) or "none in DataHub"),
        ),
        link=_link(story),
        data=_data(story)
        | {
            "owners": owners,
            "affected_datasets": len(impact.datasets),
            "affected_dashboards": len(impact.dashboards),
        },
    )


def recovery(story: Story, now: datetime) -> Message:
    name, lasted = shortened(story.name, 200), _lasted(story, now)
    facts = (("Lasted", roughly(timedelta(seconds=lasted))),) if lasted is not None else ()
    more = {"outage_seconds": lasted, ALERT_KEY: story.case.alert_key or None}
    if story.is_database:
        kind, data = "database_recovered", {"database": story.name, "pipeline": story.pipeline}
        heading = f"The database {name} can be read again"
        return Message(story.message_id(kind), kind, heading, facts=facts, data=data | more)
    is_shared = story.findings and story.lead.urn != story.key
    heading = f"{f'The data that waited on {name}' if is_shared else name} is fresh again"
    text = "Whatever stays stale downstream will be reported on its own."
    if story.case.ending == "folded":
        heading, text = f"{name} can be measured again", RESOLUTIONS["folded"]
    return Message(
        story.message_id("recovered"),
        "recovered",
        heading,
        text,
        (*(_numbers(story) if story.findings else ()), *facts),
        link=_link(story),
        data=_data(story) | more,
    )


def resolution(story: Story) -> Message:
    """For a pager, however the case has ended."""
    key = story.case.alert_key
    heading = f"{shortened(story.name, 200)} needs no more attention"
    # Not by its key alone, since another case of the group can open that alert again.
    return Message(story.message_id("resolved"), "resolved", heading, data={ALERT_KEY: key})


def reminder(story: Story, due_at: datetime, now: datetime) -> Message:
    lasted = _lasted(story, now)
    facts = (("So far", roughly(timedelta(seconds=lasted))),) if lasted is not None else ()
    return Message(
        story.message_id(f"reminder {due_at.isoformat()}"),
        "reminder",
        f"Reminder: {title(story)}",
        f"To end these reminders, run: datahub-freshness ack -c FILE {quote(story.key)}",
        (*_numbers(story), *facts),
        link=_link(story),
        data=_data(story) | {"outage_seconds": lasted},
    )


def late_warning(finding: Finding, pipeline: str, web: str) -> Message:
    story = Story(pipeline, web, finding.urn, Case(), [finding])
    left = finding.due_at - finding.checked_at if finding.due_at else timedelta(0)
    return Message(
        digest(pipeline, finding.urn, "late", str(finding.due_at)),
        "late",
        f"{shortened(story.name, 200)} is late",
        f"It is still fresh, and turns stale in {roughly(left)}.",
        _numbers(story),
        link=_link(story),
        data=_data(story),
    )


def digest_of(messages: Sequence[Message], heading: str) -> Message:
    """Messages are ordered by how much lies downstream, and then by their due time."""

    def urgency(message: Message) -> tuple[int, str, str]:
        affected = sum(message.data.get(f"affected_{k}", 0) for k in ("datasets", "dashboards"))
        return -affected, message.data.get("due_at") or "", message.title

    ranked = sorted(messages, key=urgency)
    shown = ranked[:_MOST_IN_A_DIGEST]
    rest = len(messages) - len(shown)
    notes = [f"{rest:,} more are not listed. `datahub-freshness status` shows all."] if rest else []
    if shown[0].kind == "reminder":
        notes.append("To end these reminders, run `datahub-freshness ack` with a URN or a glob.")
    entries = [{"kind": each.kind, **each.data} for each in shown]
    entries += _in_brief(ranked[_MOST_IN_A_DIGEST:])
    return Message(
        digest(*sorted(each.id for each in messages)),
        "digest",
        heading.format(f"{len(messages):,}"),
        " ".join(notes),
        items=tuple(Item(_in_one_line(each), each.link) for each in shown),
        data={"count": len(messages), "messages": entries},
    )


def _in_brief(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """Enough for a receiver to match a recovery to its opening."""
    entries = [
        {"kind": each.kind} | {key: each.data.get(key) for key in ("cause", ALERT_KEY)}
        for each in messages
    ]
    sizes = accumulate(len(json.dumps(each)) for each in entries)
    return entries[: sum(size <= _BYTES_FOR_THE_REST for size in sizes)]


def incident_description(story: Story, impact: Impact) -> str:
    lines = [escaped(story.lead.detail), ""]
    lines += [f"- **{label}:** {escaped(value)}" for label, value in _numbers(story)]
    groups = {
        "dataset": {urn: short_name(urn) for urn in impact.datasets},
        "dashboard": impact.dashboards,
        "chart": impact.charts,
    }
    for noun, titles in groups.items():
        if titles:
            lines += ["", f"**{counted(len(titles), noun)} downstream**", ""]
            lines += [
                f"- [{escaped(shortened(name, 200))}]({link_to(story.web, urn)})"
                for urn, name in list(titles.items())[:_MOST_LISTED]
            ]
            if len(titles) > _MOST_LISTED:
                lines.append(f"- and {len(titles) - _MOST_LISTED:,} more: see the Lineage tab")
    if not any(groups.values()):
        lines += ["", "Nothing is known to lie downstream."]
    lines += [
        "",
        f"Raised by the pipeline {escaped(story.pipeline)}, which resolves it on recovery.",
    ]
    return "\n".join(lines)


def _advice(story: Story) -> str:
    lead = story.lead
    if lead.urn != story.key:
        return f"Start with {shortened(story.name, 200)}. Of {short_name(lead.urn)}, which waits:"
    if lead.attribution.role == "root_cause":
        return "The delay starts here, so check the job that loads it."
    return ""


def _numbers(story: Story) -> tuple[tuple[str, str], ...]:
    lead = story.lead
    if lead.gap is None:
        measured = f"nothing: {lead.reason}"
    else:
        measured = f"newest data is {roughly(lead.gap)} old"
    whose = () if lead.urn == story.key else (("Dataset", short_name(lead.urn)),)
    return (*whose, ("Declared", lead.declared or "no cadence"), ("Measured", measured))


def _lasted(story: Story, now: datetime) -> int | None:
    """In seconds. A case that an earlier release opened does not know."""
    return None if story.case.since is None else max(int(now.timestamp()) - story.case.since, 0)


def _link(story: Story) -> str:
    return link_to(story.web, story.lead.urn if story.findings else story.key)


def _data(story: Story) -> dict[str, Any]:
    facts = {"urn": story.lead.urn, **story.lead.facts()} if story.findings else {}
    return {"pipeline": story.pipeline, "cause": story.key, **facts}


def _in_one_line(message: Message) -> str:
    shown = ("Declared", "Measured", "Affected downstream", "Lasted", "So far")
    facts = "; ".join(
        f"{label.lower()} {value}" for label, value in message.facts if label in shown
    )
    return f"{message.title} ({facts})" if facts else message.title
