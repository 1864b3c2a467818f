"""What `mute`, `unmute` and `ack` do. Each returns the lines to print."""

from datetime import datetime, timedelta
from getpass import getuser

from datahub_freshness_action.catalog.errors import CatalogRefused
from datahub_freshness_action.catalog.walk import dataset_named
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.common.text import counted, listed, printable, quoted
from datahub_freshness_action.common.times import format_instant
from datahub_freshness_action.common.urns import entity_id, parse_dataset_urn, short_name
from datahub_freshness_action.freshness.commands.targets import as_tables, choose_targets
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.outputs.alerts.acknowledging import acknowledge
from datahub_freshness_action.freshness.outputs.alerts.conditions import DATABASE
from datahub_freshness_action.freshness.outputs.alerts.mutes import MuteStore


def mute(
    pipeline: FreshnessPipeline, match: str, start: datetime | None, length: timedelta, reason: str
) -> list[str]:
    """A mistyped name would mute nothing, so it is refused."""
    targets = choose_targets(pipeline, [match], Progress())
    named = pipeline.cache(Progress()).read(targets.named)
    if not (urns := sorted(targets.discovered | {each.urn for each in named if each.is_live})):
        raise ExplainedError(
            f"{quoted(match)} fits no dataset. Write a name as `status` prints it."
        )
    start, store, by = start or pipeline.clock(), MuteStore(pipeline), _user(pipeline)
    for each in _matches(pipeline, match):
        window = store.mute(each, start, start + length, reason, by)
    times = " to ".join(map(format_instant, filter(None, [window.start, window.end])))
    return [
        f"Muted {counted(len(urns), 'dataset')} from {times}: {listed(map(short_name, urns))}",
        "No message is sent about them meanwhile. Their verdicts and incidents go on.",
    ]


def unmute(pipeline: FreshnessPipeline, match: str) -> list[str]:
    store, by, now = MuteStore(pipeline), _user(pipeline), pipeline.clock()
    targets = choose_targets(pipeline, [match], Progress())
    urns = targets.named | targets.discovered
    # The console mutes by URN, and people type names.
    coming = [each for each in store.windows() if each.end is None or each.end > now]
    matches = {match, *(each.match for each in coming if each.match in urns)}
    ended = [window for each in sorted(matches) for window in store.unmute(each, by)]
    others = [
        f"{quoted(each.match)} ({'set by ' + entity_id(each.by) if each.by else 'in the file'})"
        for each in coming
        if each not in ended and any(map(each.fits, urns))
    ]
    rest = f" Other mutes still apply: {listed(others)}." if others else ""
    if not ended:
        raise ExplainedError(f"No mute was set for {quoted(match)}.{rest}")
    return [f"Ended {counted(len(ended), 'mute')}.{rest}"]


def ack(pipeline: FreshnessPipeline, name: str) -> list[str]:
    keys = [name]
    if not name.startswith(DATABASE):
        keys = sorted(
            as_tables(pipeline, {dataset_named(name, pipeline.catalog, command="status")})
        )
    done = {key: acknowledge(pipeline, key, _user(pipeline)) for key in keys}
    return [
        f"{printable(short_name(key))} was acknowledged by {printable(entity_id(each.by))} at "
        f"{format_instant(each.at)}. No further reminder is sent."
        for key, each in done.items()
    ]


def _matches(pipeline: FreshnessPipeline, match: str) -> list[str]:
    """The URN of a dbt node stands for its table."""
    return sorted(as_tables(pipeline, {match})) if parse_dataset_urn(match) else [match]


def _user(pipeline: FreshnessPipeline) -> str:
    """The token's. Without authentication, DataHub takes everyone for its system user."""
    try:
        urn = pipeline.catalog.connection.own_user()
    except CatalogRefused:
        urn = None
    return urn if urn and not urn.endswith(":__datahub_system") else getuser()
