"""The report as one web page that needs nothing else. Its parts are in `page/`."""

import gzip
import json
from base64 import b64encode
from collections import Counter
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from datahub_freshness_action.common.pages import FILTERS
from datahub_freshness_action.freshness.commands.reports.entries import (
    PageEntry,
    entries_of,
    gaps_in,
)
from datahub_freshness_action.freshness.commands.reports.terms import MEANINGS, TONES
from datahub_freshness_action.freshness.commands.scan import Report

_PAGE = "freshness/commands/reports/page"
_STYLES = ("common/look.css", f"{_PAGE}/parts.css", f"{_PAGE}/report.css")
_SCRIPTS = tuple(
    f"{_PAGE}/{name}.js" for name in ("dom", "neighbourhood", "layout", "lineage", "table", "main")
)


def render_html(report: Report, web: str) -> str:
    """`web` is the address of DataHub's web app."""
    entries, to_fix = entries_of(report, web)
    rows = [entry for entry in entries if entry.reported]
    style, script = _joined(_STYLES), _joined(_SCRIPTS)
    templates = Environment(
        loader=PackageLoader("datahub_freshness_action", _PAGE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= FILTERS
    page = templates.get_template("report.html").render(
        report=report,
        conclusion=report.conclusion,
        to_fix=to_fix,
        rows=rows,
        tones=TONES,
        states=Counter(row.state for row in rows),
        gaps=gaps_in(report),
        meanings=MEANINGS,
        writes=Counter(report.writes[each.urn] for each in report.findings if report.writes),
        policy=_policy(style, script),
        style=style,
        script=script,
        packed=_packed(entries),
    )
    # In ASCII it survives whatever encoding standard output has.
    return page.encode("ascii", "xmlcharrefreplace").decode()


def _joined(paths: tuple[str, ...]) -> str:
    package = files("datahub_freshness_action")
    return "\n".join(package.joinpath(path).read_text("ascii") for path in paths)


def _policy(style: str, script: str) -> str:
    """The browser may use this style and this script, and fetch nothing."""
    style_hash, script_hash = (
        b64encode(sha256(text.encode()).digest()).decode() for text in (style, script)
    )
    return (
        f"default-src 'none'; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )


def _packed(entries: list[PageEntry]) -> str:
    """Compressed, since the texts repeat a lot. In base64, none can close an HTML element."""
    text = json.dumps(entries, default=vars, separators=(",", ":"))
    return b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()
