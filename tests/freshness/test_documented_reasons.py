import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
TAKE_A_REASON = {"Unreadable", "Unmeasured", "Uncovered", "Fault", "_unreadable", "lacking"}
TAKE_A_REASON |= {"Declined"}
OF_THE_UNCOVERED = {"absent", "removed", "unknown"}


def reasons_in(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        match node:
            case ast.Call(
                func=ast.Name(id=name) | ast.Attribute(attr=name),
                args=[ast.Constant(value=reason), *_],
            ) if name in TAKE_A_REASON:
                yield reason


def test_the_manual_lists_every_reason_that_can_be_given_and_no_other():
    sources = (ROOT / "datahub_freshness_action").rglob("*.py")
    page = (ROOT / "docs/reference/reasons.md").read_text(encoding="utf-8")
    first_cells = " ".join(re.findall(r"^\|([^|]*)", page, re.MULTILINE))

    given = {reason for path in sources for reason in reasons_in(path)} | OF_THE_UNCOVERED

    assert set(re.findall(r"`(\w+)`", first_cells)) == given
