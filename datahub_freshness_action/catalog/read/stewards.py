"""Whom datasets belong to. What is set on a sibling, such as a dbt node, counts too."""

from collections.abc import Iterable
from typing import NamedTuple

from datahub_freshness_action.catalog.read import aspects
from datahub_freshness_action.catalog.read.entities import Entity, EntityReader, Selection
from datahub_freshness_action.catalog.read.identity import named_siblings

_SELECTION: Selection = {
    "dataset": dict.fromkeys(["ownership", "domains", "globalTags", "siblings", "upstreamLineage"]),
    "domain": {"domainProperties": ["name"]},
}


class Stewards(NamedTuple):
    """All are URNs."""

    owners: frozenset[str]
    domains: frozenset[str]
    tags: frozenset[str]


def stewards_in(entities: Iterable[Entity]) -> Stewards:
    owners, domains, tags = set[str](), set[str](), set[str]()
    for each in entities:
        owners.update(aspects.owner_urns(each.aspect("ownership")))
        domains.update(each.aspect("domains").get("domains", ()))
        tags.update(tag["tag"] for tag in each.aspect("globalTags").get("tags", ()))
    return Stewards(frozenset(owners), frozenset(domains), frozenset(tags))


def read_stewards(reader: EntityReader, urns: Iterable[str]) -> dict[str, Stewards]:
    datasets = reader.read(urns, _SELECTION)
    named = {urn: named_siblings(each) for urn, each in datasets.items()}
    siblings = reader.read((each for names in named.values() for each in names), _SELECTION)
    return {
        urn: stewards_in([dataset, *(siblings[s] for s in named[urn] if siblings[s].is_live)])
        for urn, dataset in datasets.items()
    }


def domain_names(reader: EntityReader, urns: Iterable[str]) -> dict[str, str]:
    """Of those that have one."""
    domains = reader.read(urns, _SELECTION).items()
    return {
        urn: name for urn, each in domains if (name := each.aspect("domainProperties").get("name"))
    }
