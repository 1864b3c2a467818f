"""A rule whose subject is in doubt, where the rows themselves can show that this column is meant.

In "hash of the PIN (6 characters)", the length may be the PIN's. If nearly every value of the
column has that length, it is the column's.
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


def if_rows_agree(found: Proposition, *, is_closed: bool = True) -> Proposition:
    """`is_closed` says that a list, whatever it is about, leaves nothing out."""
    match found:
        case OneOf(column=column, values=values) if is_closed:
            return ContainsOnly(quote="", words=values, columns=(column,), is_sure=found.is_sure)
        case ContainsOnly() if is_closed:
            return found
        case HasFormat() | HasLength() | InRange() if not _is_open_ended(found):
            return replace(found, is_implied=True)
    return replace(found, is_sure=False)


def _is_open_ended(found: HasFormat | HasLength | InRange) -> bool:
    """Nearly all values of any column are "at least 1", so they show nothing."""
    if isinstance(found, HasLength):
        return None in (found.shortest, found.longest)
    return isinstance(found, InRange) and None in (found.low, found.high)
