"""Runs the benchmarks and prints their tables as Markdown. Exits 1 if a target is missed."""

import argparse
import logging
import os
import platform
import sys

from benchmarks import (
    answers,
    chain,
    console,
    events_api,
    measuring,
    navigator,
    outputs,
    scan,
    size,
    slo,
    trust,
)
from benchmarks.always_on import backlog, day, deadlines, holding, isolation, latency, scale, shapes
from benchmarks.claims import accuracy, audit, proxy, trial
from benchmarks.learning import month, speed
from scripts.local_model import MODELS

# Each takes the parsed options, prints its table, and returns its targets with whether each held.
BENCHMARKS = {
    "scan": scan.run,
    "chain": chain.run,
    "measuring": measuring.run,
    "outputs": outputs.run,
    "size": size.run,
    "answers": answers.run,
    "slo": slo.run,
    "learning": speed.run,
    "month": month.run,
    "latency": latency.run,
    "isolation": isolation.run,
    "holding": holding.run,
    "events_api": events_api.run,
    "deadlines": deadlines.run,
    "day": day.run,
    "backlog": backlog.run,
    "scale": scale.run,
    "shapes": shapes.run,
    "trust": trust.run,
    "console": console.run,
    "navigator": navigator.run,
    "claims_accuracy": accuracy.run,
    "claims_proxy": proxy.run,
    "claims_trial": trial.run,
    "claims_audit": audit.run,
}
# Every target of speed, memory and accuracy.
DEFAULT = [
    "scan",
    "chain",
    "measuring",
    "learning",
    "month",
    "slo",
    "latency",
    "isolation",
    "holding",
    "deadlines",
    "day",
    "backlog",
    "scale",
    "outputs",
    "trust",
    "console",
    "claims_accuracy",
    "claims_proxy",
    "claims_trial",
    "claims_audit",
]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {list(BENCHMARKS)}; by default, {DEFAULT}")
    parser.add_argument("--only", choices=BENCHMARKS, action="append", default=[], help="a name")
    parser.add_argument(
        "--tables", type=int, help="for scan and learning (1,000, then 10,000), and claims_audit"
    )
    parser.add_argument("--seed", type=int, action="append", help="for month: 100 tables each")
    parser.add_argument("--rows", type=int, default=5_000_000, help="for size: the larger table")
    parser.add_argument("--engine", choices=size.ENGINES, action="append", help="for size")
    parser.add_argument(
        "--datasets", type=int, default=100_000, help="for scale, shapes and isolation"
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--held-out",
        action="store_true",
        help="for claims_accuracy: also show the failures of the texts that are set aside",
    )
    parser.add_argument("--model", choices=MODELS, default=MODELS[0], help="for navigator")
    parser.add_argument("--max-requests", type=int, default=8, help="for navigator: for each task")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in BENCHMARKS]:
        parser.error(f"no benchmark is named {unknown[0]!r}. Choose from {', '.join(BENCHMARKS)}.")
    if (options.tables or 2) < 2 or options.rows < 10 or options.rounds < 1:
        parser.error("it takes at least two tables, ten rows and one round")
    os.environ["DATAHUB_TELEMETRY_ENABLED"] = "false"
    # Importing the framework has set it to INFO, which would bury the tables.
    logging.getLogger().setLevel(logging.WARNING)

    print(
        f"{platform.system()} on {os.cpu_count()} {platform.machine()} cores, "
        f"Python {platform.python_version()}, load average {os.getloadavg()[0]:.1f} at the start"
    )
    targets: dict[str, bool] = {}
    for name in options.names + options.only or DEFAULT:
        targets |= BENCHMARKS[name](options)
    for target, held in targets.items():
        print(f"{'met' if held else 'MISSED'}: {target}")
    sys.exit(0 if all(targets.values()) else 1)


if __name__ == "__main__":
    main()
