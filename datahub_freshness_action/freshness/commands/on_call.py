"""What `mute`, `unmute` and `ack` do. Each returns the lines to print."""

import glob
from collections.abc import Collection
from datetime import datetime, timedelta
from getpass import getuser

from datahub_freshness_action.catalog.errors import CatalogRefused
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.progress import Progress
from datahub_freshness_action.common.text import counted, listed, printable, quoted
from datahub_freshness_action.common.times import format_instant
from datahub_freshness_action.common.urns import entity_id, short_name
from datahub_freshness_action.freshness.commands.targets import choose_targets
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.outputs.alerts.acknowledging import (
    Acknowledgement,
    acknowledge,
    open_cases,
)
from datahub_freshness_action.freshness.outputs.alerts.conditions import DATABASE
from datahub_freshness_action.freshness.outputs.alerts.mutes import MuteStore


def mute(
    pipeline: FreshnessPipeline, match: str, start: datetime | None, length: timedelta, reason: str
) -> list[str]:
    """A mistyped name would mute nothing, so it is refused."""
    refuse_dry_run(pipeline)
    targets = choose_targets(pipeline, [match], Progress())
    named = pipeline.cache(Progress()).read(targets.named)
    if not (urns := sorted(targets.discovered | {each.urn for each in named if each.is_live})):
        raise ExplainedError(
            f"{quoted(match)} fits no dataset. Write a name as `status` prints it."
        )
    start, store, by = start or pipeline.clock(), MuteStore(pipeline), _user(pipeline)
    # A URN is no glob, and that of a dbt node has become its table's.
    for each in [*map(glob.escape, sorted(targets.named)), *targets.globs]:
        window = store.mute(each, start, length, reason, by)
    times = " to ".join(map(format_instant, filter(None, [window.start, window.end])))
    return [
        f"Muted {counted(len(urns), 'dataset')} from {times}: {listed(map(short_name, urns))}",
        "No message is sent about them meanwhile. Their verdicts and incidents go on.",
    ]


def unmute(pipeline: FreshnessPipeline, match: str) -> list[str]:
    refuse_dry_run(pipeline)
    store, now = MuteStore(pipeline), pipeline.clock()
    targets = choose_targets(pipeline, [match], Progress())
    urns = targets.named | targets.discovered
    coming = [each for each in store.windows() if each.end is None or each.end > now]
    ended = store.unmute(lambda w: w.match == match or any(map(w.names, urns)), _user(pipeline))
    others = [
        f"{quoted(each.match)} ({'set by ' + entity_id(each.by) if each.by else 'in the file'})"
        for each in coming
        if each not in ended and any(map(each.fits, urns))
    ]
    rest = f" Other mutes still apply: {listed(others)}." if others else ""
    if not ended:
        raise ExplainedError(f"No mute was set for {quoted(match)}.{rest}")
    return [f"Ended {counted(len(ended), 'mute')}.{rest}"]


def ack(pipeline: FreshnessPipeline, match: str) -> list[str]:
    keys = {match}
    if not match.startswith(DATABASE):
        targets = choose_targets(pipeline, [match], Progress())
        keys = targets.named | targets.discovered
    done = acknowledge_all(pipeline, match, keys, _user(pipeline))
    return [
        f"{printable(short_name(key))} was acknowledged by {printable(entity_id(each.by))} at "
        f"{format_instant(each.at)}. No further reminder is sent."
        for key, each in done.items()
    ]


def acknowledge_all(
    pipeline: FreshnessPipeline, name: str, urns: Collection[str], by: str
) -> dict[str, Acknowledgement]:
    """By case. `name` is what the user called these datasets."""
    refuse_dry_run(pipeline)
    if not (cases := dict(open_cases(pipeline, urns).values())):
        raise ExplainedError(
            f"No alert is open for {quoted(short_name(name))}. One opens when `alert_after` has "
            "passed, and an echo has none of its own. `status` shows what to fix."
        )
    return {key: acknowledge(pipeline, key, cases[key], by) for key in sorted(cases)}


def refuse_dry_run(pipeline: FreshnessPipeline) -> None:
    if pipeline.config.dry_run:
        raise ExplainedError(
            "A dry run changes nothing. Turn `dry_run` off, and unset FRESHNESS_DRY_RUN."
        )


def _user(pipeline: FreshnessPipeline) -> str:
    """The token's. Without authentication, DataHub takes everyone for its system user."""
    try:
        urn = pipeline.catalog.connection.own_user()
    except CatalogRefused:
        urn = None
    return urn if urn and not urn.endswith(":__datahub_system") else getuser()
