"""The rules that the stored scores were made by. The pipeline file may have changed since."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from datahub_freshness_action.trust.decide import score
from datahub_freshness_action.trust.decide.model import Model

if TYPE_CHECKING:
    from datahub_freshness_action.trust.history.store import History


@dataclass(frozen=True)
class StoredRules:
    model: Model
    scored_at: datetime | None
    is_outdated: bool = False
    """The pipeline file has other rules now."""
    is_known: bool = True
    """If not, an earlier release kept only their version, and `model` is the file's."""

    def as_json(self) -> dict[str, Any]:
        """Plain values, taken from the code that applies them."""
        return {
            "version": self.model.version,
            **self.model.model_dump(),
            "checks_for_full_marks": score.CHECKS_FOR_FULL_MARKS,
            "catalog_test_factor": score.CATALOG_TEST_FACTOR,
            "documentation_points": score.DOCUMENTATION_POINTS,
            "freshness_points": score.FRESHNESS_POINTS,
        }


def stored_rules(history: "History", configured: Model) -> StoredRules:
    if (stored := history.scoring()) is None:
        return StoredRules(configured, None)
    candidates = filter(None, (stored.model, configured, Model()))
    model = next((each for each in candidates if each.version == stored.version), None)
    is_outdated = stored.version != configured.version
    return StoredRules(model or configured, stored.at, is_outdated, model is not None)
