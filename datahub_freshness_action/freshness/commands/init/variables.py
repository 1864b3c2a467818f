"""The environment variables that keep secrets out of the new file."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, count
from typing import NamedTuple

from datahub_freshness_action.common.errors import ExplainedError

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_REFERENCE = re.compile(rf"\$\{{({_NAME.pattern})\}}", re.ASCII)


class _Wanted(NamedTuple):
    value: str
    meaning: str


class Variables:
    """Those that the user has exported, and those that the user has yet to export."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._wanted: dict[str, _Wanted] = {}

    @property
    def to_export(self) -> dict[str, str]:
        """What each should hold, in words."""
        return {name: wanted.meaning for name, wanted in self._wanted.items()}

    def get(self, name: str) -> str:
        return self._environment.get(name, "")

    def resolve(self, text: str) -> str | None:
        """The variable's value if the text is `${NAME}`, and otherwise None."""
        if (reference := _REFERENCE.fullmatch(text)) is None:
            return None
        if not (value := self.get(reference[1])):
            raise ExplainedError(f"the variable {reference[1]} is not set. Export it first.")
        return value

    def holding(self, value: str) -> str | None:
        """`${NAME}`, if a variable has exactly this value. The shell's `_` is the last argument."""
        names = (name for name, held in self._environment.items() if held == value and name != "_")
        name = min(filter(_NAME.fullmatch, names), default=None)
        return name and f"${{{name}}}"

    def keep(self, value: str, *, named_after: str, meaning: str) -> str:
        """`${NAME}` for the value. A name that stands for something else is not reused."""
        stem = "_".join(re.findall("[A-Z0-9]+", named_after.upper()))
        names = chain([stem], (f"{stem}_{number}" for number in count(2)))
        name = next(n for n in names if n not in self._wanted and self.get(n) in ("", value))
        if self.get(name) != value:
            self.want(name, value, meaning)
        return f"${{{name}}}"

    def want(self, name: str, value: str, meaning: str) -> None:
        self._wanted[name] = _Wanted(value, meaning)

    @contextmanager
    def exported(self) -> Iterator[None]:
        """As if the user had exported them all, so that the file can be checked at once."""
        before = {name: os.environ.get(name) for name in self._wanted}
        os.environ.update({name: wanted.value for name, wanted in self._wanted.items()})
        try:
            yield
        finally:
            for name, value in before.items():
                if value is None:
                    del os.environ[name]
                else:
                    os.environ[name] = value
