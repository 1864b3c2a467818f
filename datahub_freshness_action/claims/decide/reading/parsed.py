"""What the rules made of one sentence."""

from typing import NamedTuple

from datahub_freshness_action.claims.decide.propositions import Proposition


class ParsedSentence(NamedTuple):
    text: str
    quote: str
    """As it was written."""
    found: list[Proposition]
    rest: list[str]
    """The stretches of it that no rule read."""
    starts_block: bool
    defines: bool
    """It is the first about its topic, so it says what that is."""
