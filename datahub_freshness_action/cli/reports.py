"""A report of `scan` or `status`, in the format that was asked for."""

from datahub_freshness_action.freshness.commands.reports.as_json import render_json
from datahub_freshness_action.freshness.commands.reports.as_text import render_text
from datahub_freshness_action.freshness.commands.scan import Report


def rendered(report: Report, output_format: str, web_address: str) -> str:
    if output_format != "html":
        return render_json(report) if output_format == "json" else render_text(report)
    # Imported here, so that the other formats do not wait for the template engine.
    from datahub_freshness_action.freshness.commands.reports.as_html import render_html

    return render_html(report, web_address)
