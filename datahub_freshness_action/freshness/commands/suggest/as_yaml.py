"""Suggestions as rules to paste, with everything else in comments."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping

import yaml

from datahub_freshness_action.common.text import counted, listed, printable
from datahub_freshness_action.common.urns import parse_dataset_urn, short_name
from datahub_freshness_action.freshness.commands.suggest.suggestions import Suggestion
from datahub_freshness_action.freshness.plan.manifest import LoadedAt

# Besides a glob's own marks: `$` would start a variable, and outer spaces would be trimmed.
_SPECIAL = re.compile(r"[*?[$]|\A\s|\s\Z")
_MOST_NAMES = 10


def render_yaml(suggestions: Mapping[str, Suggestion]) -> str:
    ordered = sorted(suggestions.items())
    rules = [(urn, each) for urn, each in ordered if each.keys]
    lines = [
        _comment(f"{counted(len(rules), 'rule')} for {counted(len(ordered), 'dataset')}."),
        _comment("They pin what was learned. Add those you agree with to `action.config.rules`."),
        "rules:" if rules else "rules: []",
    ]
    for urn, each in rules:
        lines += [f"  {_comment(each.evidence)}", f"  {_rule(urn, each.keys)}"]
    for urn, each in ordered:
        if each.dbt:
            remark, *rule = dbt_remarks(urn, each.dbt)
            lines += map(_comment, [f"{short_name(urn)}: {remark}", *rule])
    return "\n".join([*lines, *map(_comment, _declined(suggestions))])


def dbt_remarks(urn: str, dbt: LoadedAt) -> Iterator[str]:
    """What the manifest says that the monitor does not use, and the rule that would."""
    if dbt.keys:
        yield f"{dbt.remark} SQL comes only from the pipeline file. To use it, add this rule:"
        yield f"  {_rule(urn, dict(dbt.keys))}"
    elif dbt.remark:
        yield f"{dbt.remark} Declare a `column`."


def _declined(suggestions: Mapping[str, Suggestion]) -> Iterator[str]:
    alike = defaultdict(list)
    for urn, each in sorted(suggestions.items()):
        if each.declined:
            alike[each.declined].append(short_name(urn))
    for (reason, detail), names in sorted(alike.items()):
        yield f"No rule ({reason}): {listed(names, limit=_MOST_NAMES)}"
        yield f"  {detail}"


def _rule(urn: str, keys: Mapping[str, str]) -> str:
    """On one line."""
    platform, name, _ = parse_dataset_urn(urn) or ("", urn, "")
    rule = {"match": _SPECIAL.sub(r"[\g<0>]", name), "platform": platform}
    rule |= {key: _without_variables(text) for key, text in keys.items()}
    is_plain = all(text.isprintable() for text in rule.values())
    text = yaml.safe_dump(
        rule,
        sort_keys=False,
        width=sys.maxsize,
        allow_unicode=is_plain,
        default_style=None if is_plain else '"',
        default_flow_style=True,
    )
    return f"- {text.strip()}"


def _without_variables(text: str) -> str:
    return re.sub(r"[\\$]", r"\\\g<0>", text) if "${" in text and "}" in text else text


def _comment(text: str) -> str:
    return f"# {printable(text)}"
