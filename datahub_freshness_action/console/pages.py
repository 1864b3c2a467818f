"""What every page's route uses: the templates, paging, and the ways to refuse a request."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from math import ceil
from typing import Any, Generic, TypeVar
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from datahub_freshness_action.catalog.links import link_to
from datahub_freshness_action.common.pages import FILTERS
from datahub_freshness_action.common.text import counted
from datahub_freshness_action.freshness.api import MEANINGS, REPORT_PARTS, TONES

Item = TypeVar("Item")

PACKAGE = "datahub_freshness_action"
_FOLDERS = [f"console/{part}pages" for part in ("", "freshness/", "trust/", "claims/")]


class PageRefused(Exception):
    """Its message is for the visitor."""

    def __init__(self, text: str, status: HTTPStatus = HTTPStatus.NOT_FOUND) -> None:
        super().__init__(text)
        self.status = status


def address(path: str, **query: object) -> str:
    """Every link between the pages is relative, so that a proxy may serve them under a path."""
    given = {name: value for name, value in query.items() if value and (name, value) != ("page", 1)}
    return f"{path}?{urlencode(given, errors='replace')}" if given else path


class Templates(Environment):
    """Every page's header shows the `links`, by their labels."""

    def __init__(self, links: Mapping[str, str], web_address: str) -> None:
        super().__init__(
            loader=ChoiceLoader([PackageLoader(PACKAGE, f) for f in (*_FOLDERS, REPORT_PARTS)]),
            autoescape=True,
            auto_reload=False,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self.globals |= {"links": links, "address": address, "meanings": MEANINGS, "tones": TONES}
        self.filters |= FILTERS | {
            "in_datahub": partial(link_to, web_address),
            "percent": lambda share: f"{int(share * 10_000 + 1e-6) / 100:g}%",
        }

    def page(
        self, request: Request, name: str, status: int = HTTPStatus.OK, **values: object
    ) -> HTMLResponse:
        path, query = request.url.path, request.url.query
        around = {
            "root": "../" * (path.count("/") - 1),
            "path": path[1:] or "./",
            "here": (path[1:] or "./") + (f"?{query}" if query else ""),
            "user": getattr(request.state, "user", None),
        }
        return HTMLResponse(self.get_template(f"{name}.html").render(around | values), status)


@dataclass(frozen=True)
class Paged(Generic[Item]):
    items: Sequence[Item]
    number: int
    pages: int
    total: int


def paged(items: Sequence[Item], page: int, size: int = 50) -> Paged[Item]:
    pages = max(ceil(len(items) / size), 1)
    if not 1 <= page <= pages:
        raise PageRefused(f"This list fills {counted(pages, 'page')}.")
    return Paged(items[(page - 1) * size : page * size], page, pages, len(items))


_STEPS, _MOST_PER_STEP = 3, 6


def graph_around(
    centre: int,
    upstreams: Callable[[int], Sequence[int]],
    downstreams: Callable[[int], Sequence[int]],
    box: Callable[[int], dict[str, Any]],
) -> dict[str, Any]:
    """As much as `neighbourhood.js` draws, in its format. Lower numbers are drawn first."""
    chosen = {centre}
    for neighbours in (upstreams, downstreams):
        frontier: Iterable[int] = [centre]
        for _ in range(_STEPS):
            near = {n for each in frontier for n in neighbours(each)[: 2 * _MOST_PER_STEP]}
            frontier = sorted(near - chosen)[:_MOST_PER_STEP]
            chosen.update(frontier)
    places = {number: place for place, number in enumerate(sorted(chosen))}
    above = {number: [each for each in upstreams(number) if each in chosen] for number in places}

    def entry(number: int) -> dict[str, Any]:
        below = sum(number in each for each in above.values())
        return box(number) | {
            "id": places[number],
            "causes": [],
            "upstreams": [places[each] for each in above[number]],
            "unsent": {
                "upstreams": len(upstreams(number)) - len(above[number]),
                "downstreams": len(downstreams(number)) - below,
            },
        }

    return {"centre": places[centre], "entries": list(map(entry, places))}
