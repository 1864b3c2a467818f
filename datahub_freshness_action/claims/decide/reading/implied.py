"""A rule whose subject is in doubt, where the rows themselves can show that this column is meant.

In "code of the airline (AA, DL or UA)", the list may name the airlines, and not the stored codes.
If the column holds those very words, it is the list of its values.
"""

from dataclasses import replace

from datahub_freshness_action.claims.decide.propositions import (
    ContainsOnly,
    HasFormat,
    HasLength,
    InRange,
    OneOf,
    Proposition,
)


def if_rows_agree(found: Proposition) -> Proposition:
    match found:
        case OneOf(column=column, values=values):
            return ContainsOnly(quote="", words=values, columns=(column,), is_sure=found.is_sure)
        case ContainsOnly():
            return found
        case HasFormat() | HasLength() | InRange() if not _is_open_ended(found):
            return replace(found, is_implied=True)
    return replace(found, is_sure=False)


def _is_open_ended(found: HasFormat | HasLength | InRange) -> bool:
    """Nearly all values of any column are "at least 1", so they show nothing."""
    if isinstance(found, HasLength):
        return None in (found.shortest, found.longest)
    return isinstance(found, InRange) and None in (found.low, found.high)
