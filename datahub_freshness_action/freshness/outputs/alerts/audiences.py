"""Finds the routes that a case concerns, and that its first message did not reach."""

from collections.abc import Iterable, Mapping

from datahub_freshness_action.catalog.read.stewards import read_stewards
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.freshness.outputs.alerts.messages import Story
from datahub_freshness_action.notify.messages import Audience
from datahub_freshness_action.notify.outbox import Outbox
from datahub_freshness_action.notify.routes import routes_for


def routes_of_datasets(
    pipeline: FreshnessPipeline, stories: Iterable[Story]
) -> dict[str, set[str]]:
    """By case, the routes that fit one of its datasets. Fallbacks are left out."""
    routes = [each for each in pipeline.config.notify if not each.fallback]
    concerned = {s.key: s.datasets if s.is_database else s.datasets | {s.key} for s in stories}
    if not any(each.has_filter for each in routes):
        return {key: {each.key for each in routes} for key in concerned}
    stewards = read_stewards(pipeline.catalog.reader, set[str]().union(*concerned.values()))
    fitting = {
        urn: {route.key for route in routes_for(routes, Audience(frozenset([urn]), *each))}
        for urn, each in stewards.items()
    }
    return {
        key: set[str]().union(*map(fitting.__getitem__, urns)) for key, urns in concerned.items()
    }


def untold_routes(
    pipeline: FreshnessPipeline, outbox: Outbox, stories: Mapping[str, Story]
) -> dict[str, tuple[str, ...]]:
    """Of the announced cases that reached nobody, or that datasets go on joining.

    Other cases are left alone, or a new pager would ring for all that people know of already.
    """
    routes = pipeline.config.notify
    left = {
        key: {each.key for each in routes}
        - {each.key for each in outbox.present_routes(story.case.told_routes)}
        for key, story in stories.items()
        if routes and story.case.is_announced and (story.datasets != {key} or not story.case.routes)
    }
    fitting = routes_of_datasets(pipeline, (stories[key] for key in left if left[key]))
    fallbacks, untold = {each.key for each in routes if each.fallback}, {}
    for key, found in fitting.items():
        case = stories[key].case
        wanted = (found | set(case.untold_routes)) if case.routes else (found or fallbacks)
        if new := wanted & left[key]:
            untold[key] = tuple(sorted(new))
    return untold
