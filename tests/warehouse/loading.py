"""Plays the loads of the raw tables into PostgreSQL."""

from itertools import pairwise
from random import Random

from dateutil.relativedelta import relativedelta

from tests.warehouse.raw import Row
from tests.warehouse.schedules import HOUR, MINUTE

# The month after the present one is made ahead, and is empty.
_PARTITION_MONTHS = (-2, -1, 0, 1)
_SHARE_OF_UPDATES = 0.4


class Loader:
    def __init__(self, table, now, seed):
        self._table, self._now, self._seed = table, now, seed
        self._name = '"{}"."{}"'.format(*table.name.split("."))
        # Seeded by the schema, so that the tables of one connector land together.
        self._landings = table.schedule(now, Random(f"{seed} {table.name.split('.')[0]}"))
        self._writes = list(self._all_writes())
        self._done = 0

    @property
    def partitions(self):
        """The first day of each, by name."""
        month = self._now.date().replace(day=1)
        starts = [month + relativedelta(months=n) for n in _PARTITION_MONTHS]
        named = {f"{self._table.name}_{start:%Y_%m}": start for start in starts}
        return named if self._table.partitioned_by else {}

    def create(self, connection):
        table = self._table
        split = f"PARTITION BY RANGE ({table.partitioned_by})" if table.partitioned_by else ""
        connection.execute(f"CREATE SCHEMA IF NOT EXISTS {table.name.split('.')[0]}")
        connection.execute(f"CREATE TABLE {self._name} ({', '.join(table.columns)}) {split}")
        for name, start in self.partitions.items():
            connection.execute(
                f"CREATE TABLE {name} PARTITION OF {self._name} FOR VALUES "
                f"FROM ('{start} 00:00Z') TO ('{start + relativedelta(months=1)} 00:00Z')"
            )
        if table.mode == "upsert":
            connection.execute(f"ALTER TABLE {self._name} ADD PRIMARY KEY (id)")
        if table.index:
            connection.execute(f"CREATE INDEX ON {self._name} ({table.index})")

    def load_until(self, instant, connection):
        """Leaves the table as the loads up to then would have left it."""
        writes = [row for row in self._writes[self._done :] if row.landed <= instant]
        if not writes:
            return
        self._done += len(writes)
        rows = {row.id: row for row in writes}
        if self._table.mode == "replace":
            connection.execute(f"TRUNCATE {self._name}")
            rows = {row.id: row for row in writes if row.landed == writes[-1].landed}
        elif self._table.mode == "upsert":
            connection.execute(f"DELETE FROM {self._name} WHERE id = ANY(%s)", [list(rows)])
        with connection.cursor().copy(f"COPY {self._name} FROM STDIN") as copy:
            for row in rows.values():
                copy.write_row([value(row) for value in self._table.columns.values()])

    def _all_writes(self):
        table, random = self._table, Random(f"{self._seed} {self._table.name}")
        created = []
        for previous, landed in pairwise([self._landings[0] - HOUR, *self._landings]):
            count = max(1, round(table.rows * random.uniform(0.6, 1.4)))
            for changed in sorted(
                previous + (landed - previous) * random.random() - MINUTE for _ in range(count)
            ):
                if table.mode == "upsert" and created and random.random() < _SHARE_OF_UPDATES:
                    # Recent records are the likeliest to change.
                    number = max(1, len(created) - int(random.expovariate(1 / 100)))
                else:
                    created.append(changed)
                    number = len(created)
                yield Row(number, created[number - 1], changed, landed, random)
