"""When loads land. Each schedule counts back from the present, so any day gives the same truth."""

from datetime import timedelta

from dateutil.relativedelta import relativedelta

MINUTE, HOUR, DAY, WEEK = (timedelta(**{unit: 1}) for unit in ("minutes", "hours", "days", "weeks"))


def every(period, *, last, loads, jitter):
    """The last load was due `last` ago. Each lands up to `jitter` after it is due."""

    def landings(now, random):
        due = (now - last - n * period for n in reversed(range(loads)))
        return [each + jitter * random.random() for each in due]

    return landings


def daily(*, hours_ago, days, jitter, weekdays_only=False, missed=0):
    """Due on the hour. The last `missed` loads did not come."""

    def landings(now, random):
        last = now.replace(minute=0, second=0, microsecond=0) - hours_ago * HOUR
        due = [last - n * DAY for n in reversed(range(days))]
        due = [each for each in due if each.weekday() < 5 or not weekdays_only]
        return [each + jitter * random.random() for each in due[: len(due) - missed]]

    return landings


def monthly(*, days_ago, months):
    def landings(now, random):
        last = now - days_ago * DAY
        last = last.replace(day=min(last.day, 28), hour=9, minute=0)
        due = (last - relativedelta(months=n) for n in reversed(range(months)))
        return [each + 6 * HOUR * random.random() for each in due]

    return landings


def stream(*, gap, days, until=timedelta(0)):
    """Single events, `gap` apart on average, and half as many at night."""

    def landings(now, random):
        # It runs a little past the present, which moves on while the warehouse is built.
        times, end = [now - days * DAY], now - until + 10 * MINUTE
        while times[-1] < end:
            times.append(times[-1] + gap * random.expovariate(0.6 if times[-1].hour < 6 else 1.2))
        return times

    return landings


def on_days(*days_ago):
    """Edits by hand."""
    return lambda now, random: [now - DAY * (each + random.random()) for each in days_ago]
