"""Times in text, as programs write them."""

from datetime import datetime
from zoneinfo import ZoneInfo, available_timezones

import pytest

from datahub_freshness_action.databases.parsing.time_text import parse_time
from datahub_freshness_action.databases.parsing.values import CellReader
from tests.databases.warehouses import utc


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-10 06:00:00 +0000 UTC",
        "2026-03-10 07:00:00.000000000 +0100 CET m=+0.000012345",
        "2026-03-10 03:00:00 -0300 -03",
        "2026-03-10 06:00:00 UTC",
        "2026-03-10 11:30:00 +05:30",
        "2026-03-10T07:00:00+01:00[Europe/Paris]",
        "2026-03-10 15:00:00.000 Asia/Tokyo",
        "2026-03-10 16:00:00.000 Etc/GMT-10",
        "2026-03-10 03:00:00 America/Argentina/Buenos_Aires",
        "2026-03-10 02:00:00 America/New_York",
        "March 10, 2026 3:00 PM Asia/Tokyo",
        "2026/03/10 07:00:00 +0100",
        "Tue, 10 Mar 2026 06:00:00 GMT",
        "Tue, 10 Mar 2026 01:00:00 -0500",
        "Tue Mar 10 2026 07:00:00 GMT+0100 (Central European Standard Time)",
        "Tue Mar 10 07:00:00 +0100 2026",
        "Tue Mar 10 06:00:00 UTC 2026",
        "2026-03-10T06:00:00.000Z[UTC]",
        "2026-03-10T06:00Z[Etc/UTC]",
        "Tue Mar 10 07:00:00 2026 +0100",
        "Tue, 10 Mar 2026 07:00:00.000000000 CET +01:00",
        "2026-03-10 06:00:00 UTC +00:00",
        "2026-03-10 14:00:00 Singapore",
        "2026-03-10 07:00:00 (Europe/Paris)",
        "Mar 10, 2026, 6:00:00\u202fAM UTC",
        "10/Mar/2026:08:00:00 +0200",
    ],
)
def test_text_that_gives_its_offset_or_zone_is_that_instant(text):
    assert parse_time(text) == utc("2026-03-10 06:00")


@pytest.mark.parametrize(
    "text",
    [
        "03/10/2026 06:00:00 +0000",
        "2026-03-10 06:00:00 CST",
        "2026-03-10 06:00:00 EST",
        "2026-03-10 06:00:00 localtime",
        "2026-03-10 06:00:00 Eastern",
        "2026-03-10 06:00:00 Mars/Olympus",
        "2026-03-10 06:00:00 +9900",
        "06:00:00 +0000",
        "Mar 10 06:00:00 UTC",
        "Mar 2026 06:00:00 UTC",
    ],
)
def test_text_that_would_take_a_guess_is_not_read(text):
    assert parse_time(text) is None


def test_every_iana_zone_is_read():
    for name in (each for each in available_timezones() if "/" in each):
        expected = datetime(2026, 3, 10, 6, tzinfo=ZoneInfo(name))
        assert parse_time(f"2026-03-10 06:00:00 {name}") == expected, name


@pytest.mark.parametrize(
    "cell",
    [
        '"2026-03-10T06:00:00"',
        b"2026-03-10 06:00:00",
        "20260310060000123",
        "10MAR2026:06:00:00",
        "/Date(1773122400000)/",
        "1.773e+12",
    ],
)
def test_a_time_in_an_unknown_layout_is_not_skipped_as_a_blank_is(cell):
    reader = CellReader(None)

    assert (reader.read(cell), reader.trusted) == (None, False)


def test_dotnet_ticks_are_not_read_as_nanoseconds():
    assert CellReader(None).read(639_087_192_000_000_000) is None
