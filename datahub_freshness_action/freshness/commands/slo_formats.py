"""The report of `slo` as text, JSON and CSV."""

import csv
import io
import json
from datetime import timedelta

from datahub_freshness_action.common.text import aligned, counted, printable
from datahub_freshness_action.common.times import format_instant, roughly
from datahub_freshness_action.freshness.commands.slo import SloReport, SloRow
from datahub_freshness_action.freshness.decide.spans import Uptime

_VERDICTS = {True: "met", False: "missed", None: "not known"}
# A spreadsheet would take a cell that starts with one of these for a formula.
_STARTS_A_FORMULA = ("=", "+", "-", "@")


def slo_as_json(report: SloReport) -> str:
    def entries(rows: list[SloRow], *, is_group: bool) -> list[dict[str, object]]:
        return [_entry(row, report, is_group=is_group) for row in rows]

    return json.dumps(
        {
            "since": format_instant(report.start),
            "until": format_instant(report.end),
            "objective": report.objective,
            "by": report.by,
            "total": _figures(report.total, report),
            "groups": entries(report.groups, is_group=True),
            "datasets": entries(report.datasets, is_group=False),
        }
    )


def slo_as_csv(report: SloReport) -> str:
    file, is_group = io.StringIO(), report.by is not None
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(_entry(SloRow(None, "", Uptime()), report, is_group=is_group))
    for row in report.groups if is_group else report.datasets:
        writer.writerow(map(_cell, _entry(row, report, is_group=is_group).values()))
    return file.getvalue().removesuffix("\n")


def slo_as_text(report: SloReport) -> str:
    heading = [(report.by or "dataset").upper(), "FRESH", "STALE", "UNKNOWN", "MAINTENANCE"]
    heading += ["OUTAGES", "TO RECOVER", *(["OBJECTIVE"] if report.objective else [])]
    whole = SloRow(None, f"All ({counted(len(report.datasets), 'dataset')})", report.total)
    rows = [*(report.groups if report.by else report.datasets), whole]
    lines = aligned([heading, *(_cells(row, report) for row in rows)])
    lines += ["", f"From {format_instant(report.start)} to {format_instant(report.end)}."]
    lines[-1] += f" The objective is {report.objective * 100:g}% fresh." if report.objective else ""
    if report.total.fresh_share is None:
        lines.append(
            "The history holds no verdict of that time. Check that `history_url` is the one that "
            "the Action, or `scan --write`, uses."
        )
    return "\n".join(lines)


def _cells(row: SloRow, report: SloReport) -> list[str]:
    times, recovery = row.uptime, row.uptime.mean_recovery
    parts = (times.fresh, times.stale, times.unknown, times.maintenance)
    return [
        row.name,
        *(_percent(each, sum(parts)) for each in parts),
        f"{times.outages:,}",
        "-" if recovery is None else roughly(timedelta(seconds=recovery)),
        *([_VERDICTS[times.meets(report.objective)]] if report.objective else []),
    ]


def _percent(part: int, whole: int) -> str:
    """Rounding never makes nothing or everything of what is neither."""
    if not part:
        return "-"
    return f"{min(max(100 * part / whole, 0.01), 100 if part == whole else 99.99):.2f}%"


def _entry(row: SloRow, report: SloReport, *, is_group: bool) -> dict[str, object]:
    size = {"datasets": row.datasets} if is_group else {}
    return {"urn": row.key, "name": row.name, **size, **_figures(row.uptime, report)}


def _figures(times: Uptime, report: SloReport) -> dict[str, object]:
    return {
        "fresh_seconds": times.fresh,
        "stale_seconds": times.stale,
        "unknown_seconds": times.unknown,
        "maintenance_seconds": times.maintenance,
        "fresh_share": times.fresh_share,
        "outages": times.outages,
        "mean_recovery_seconds": times.mean_recovery,
        "objective_met": times.meets(report.objective) if report.objective else None,
    }


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return str(value).lower() if isinstance(value, bool) else value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(_STARTS_A_FORMULA) else text
