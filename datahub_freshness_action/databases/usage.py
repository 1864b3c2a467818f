"""How many queries this process has sent to each database."""

import threading
from collections import Counter

_queries: Counter[str] = Counter()
_counting = threading.Lock()


def count_query(database: str) -> None:
    with _counting:
        _queries[database] += 1


def queries_sent() -> dict[str, int]:
    with _counting:
        return dict(_queries)
