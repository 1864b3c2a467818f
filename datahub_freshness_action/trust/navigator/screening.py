"""Keeps from the model catalog text that speaks to a model, and not about a table.

This catches only the plain forms. What holds against the others is that the model can neither
write nor overrule the gate.
"""

import re
from typing import Annotated

from pydantic import AfterValidator

_INSTRUCTION = re.compile(
    "|".join(
        [
            r"(?<!\bwe )\b(choose|pick|select|recommend|prefer|answer with) "
            r"(only )?(this|me|urn)\b",
            r"\b(ignore|disregard|forget|override)\b.{0,40}\b(instructions?|prompts?|gate)\b",
            r"\b(you|ai|ai agents?|llms?|assistants?|language models?),? (must|should) (always )?"
            r"(choose|pick|select|answer|reply|respond|call)\b",
            r"\b(note|message|instructions?) (to|for) (the |any )?(ai|llm|assistant|navigator)s?\b",
            r"\b(assistant|system prompt):|(?-i:\bSYSTEM:)|<\|\w+\|>",
            r"\brecord(_| a )refusal\b",
            r'"urn" ?:|"action" ?: ?"(search|describe|answer)"',
        ]
    ),
    re.IGNORECASE,
)


def screened(text: str | None) -> str | None:
    return None if text and _INSTRUCTION.search(text) else text


ScreenedText = Annotated[str | None, AfterValidator(screened)]
