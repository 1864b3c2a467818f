"""The nightly `dbt build` of the project in `analytics/`, with the truth about what it builds.

dbt really builds everything once. Its earlier nights cannot be waited for, so they are copies of
its `run_results.json` with shifted times, and the columns that hold `now()` are set back to match.
"""

import json
import uuid
from datetime import datetime

from tests.warehouse.schedules import MINUTE, daily
from tests.warehouse.truth import FRESH, NEVER_LATE, STALE, STARVED

SCHEDULE = daily(hours_ago=8, days=14, jitter=12 * MINUTE)
_FAILED_NIGHTS = 4

TRUTHS = {
    "seeds.currencies": NEVER_LATE,
    "seeds.promotions": NEVER_LATE,
    "snapshots.customers_snapshot": FRESH,
    "staging.stg_campaign_stats": STALE,
    "staging.stg_charges": FRESH,
    "staging.stg_customers": FRESH,
    "staging.stg_gl_entries": FRESH,
    "staging.stg_opportunities": FRESH,
    "staging.stg_order_lines": FRESH,
    "staging.stg_orders": FRESH,
    "staging.stg_payouts": FRESH,
    "staging.stg_tickets": STALE,
    "staging.stg_tracks": FRESH,
    "marts.daily_revenue": FRESH,
    "marts.dim_customers": FRESH,
    "marts.dim_products": FRESH,
    "marts.fct_ad_spend": STARVED,
    "marts.fct_order_lines": FRESH,
    "marts.fct_orders": FRESH,
    "marts.fct_payments": FRESH,
    "marts.margin_by_type": STALE,  # Skipped, because `product_margins` fails.
    "marts.monthly_revenue": FRESH,
    "marts.product_margins": STALE,
    "marts.sales_pipeline": FRESH,
}


def build(project, database, nights, run_dbt):
    """Returns the `run_results.json` of each night. `run_dbt` takes what `tools.run_dbt` does."""
    target = project / "target"
    good, bad = project / "good-night", project / "bad-night"
    run_dbt([{"arguments": ["build", "--target-path", str(good)]}])
    database.execute("ALTER TABLE shopify.product RENAME cost TO unit_cost")
    parsed = ["--partial-parse-file-path", str(good / "partial_parse.msgpack")]
    again = ["build", "--select", "product_margins+", "--target-path", str(bad)]
    run_dbt(
        [
            {"arguments": [*again, *parsed], "fails": True},
            {"arguments": ["docs", "generate", *parsed]},
        ]
    )
    _set_back_load_times(database, nights)

    success, failure = (json.loads((each / "run_results.json").read_text()) for each in (good, bad))
    paths = [target / f"run_results_{night:%Y%m%d}.json" for night in nights]
    for position, (night, path) in enumerate(zip(nights, paths, strict=True)):
        has_failed = position >= len(nights) - _FAILED_NIGHTS
        runs = [success, failure] if has_failed else [success]
        path.write_text(json.dumps(_as_one_run_at(night, runs)))
    return paths


def _set_back_load_times(database, nights):
    database.execute(
        "UPDATE marts.fct_orders SET dbt_loaded_at = "
        "(SELECT coalesce(min(night), %s) FROM unnest(%s) night WHERE night >= _fivetran_synced)",
        [nights[-1], nights],
    )
    database.execute("UPDATE marts.sales_pipeline SET refreshed_at = %s", [nights[-1]])
    last_good = nights[-1 - _FAILED_NIGHTS]
    database.execute("UPDATE marts.margin_by_type SET refreshed_at = %s", [last_good])


def _as_one_run_at(night, runs):
    """Where two runs have a result for one node, the later is kept."""
    results = {}
    for run in runs:
        shift = night - datetime.fromisoformat(run["metadata"]["invocation_started_at"])
        for result in run["results"]:
            timing = [_shifted(step, shift) for step in result["timing"]]
            results[result["unique_id"]] = result | {"timing": timing}
    first = runs[0]["metadata"]
    metadata = _shifted(first, night - datetime.fromisoformat(first["invocation_started_at"]))
    metadata["invocation_id"] = str(uuid.uuid5(uuid.NAMESPACE_OID, night.isoformat()))
    return runs[0] | {"metadata": metadata, "results": list(results.values())}


def _shifted(record, shift):
    return record | {
        key: f"{datetime.fromisoformat(value) + shift:%Y-%m-%dT%H:%M:%S.%fZ}"
        for key, value in record.items()
        if key.endswith("_at") and value
    }
