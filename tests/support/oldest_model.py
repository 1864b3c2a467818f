"""Collects the aspects that tests write to a sandbox, and at the end of the run checks them against
the model of the oldest DataHub that we support. The sandbox's own model is the current SDK's.

A patch is checked by its result. Files that a test loads come from other servers, and are left out.
So is what DataHub's own connectors write while the test warehouse is set up.
"""

import json
import os
import re
from contextvars import ContextVar

import pytest

from datahub_freshness_action.common.urns import entity_type
from datahub_freshness_action.sandbox.gms import model
from datahub_freshness_action.sandbox.gms.store import AspectStore
from datahub_freshness_action.sandbox.sandbox import Sandbox
from scripts import oldest_model

# These send unknown fields on purpose, to see them dropped. What was kept is checked.
_TESTS_OF_THE_SERVER = ("tests/contract/", "tests/sandbox/")
_CONNECTORS_AT_WORK = re.compile(r"tests/warehouse/.* \(setup\)")
_MAY_BE_A_SYMBOL = re.compile(r"[A-Z][A-Z0-9_]{0,40}")

_samples = {}
"""One of each shape, so that a hundred thousand writes take a second to check."""
_is_loading = ContextVar("is_loading", default=False)


def _shape(value):
    if isinstance(value, dict):
        return frozenset((key, _shape(each)) for key, each in value.items())
    if isinstance(value, list):
        return list, frozenset(map(_shape, value))
    return value if isinstance(value, str) and _MAY_BE_A_SYMBOL.fullmatch(value) else type(value)


def _current_test():
    return os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" ")[0]


def _collect(**sample):
    key = (sample["aspect"], sample.get("entity"), _shape(sample.get("value")))
    if key in _samples or _is_loading.get():
        return
    if not _CONNECTORS_AT_WORK.fullmatch(os.environ.get("PYTEST_CURRENT_TEST", "")):
        _samples[key] = json.dumps(sample | {"test": _current_test()})


@pytest.fixture(autouse=True, scope="session")
def _written_aspects_are_collected():
    conformed, ingest, load = model.conformed, AspectStore.ingest, Sandbox.load

    def collecting_values(aspect_name, value):
        kept = conformed(aspect_name, value)
        is_deliberate = _current_test().startswith(_TESTS_OF_THE_SERVER)
        _collect(aspect=aspect_name, value=kept if is_deliberate else value)
        return kept

    def collecting_targets(store, proposals, *rest, **options):
        for kind, aspect_name in {(entity_type(each.urn), each.aspect_name) for each in proposals}:
            _collect(aspect=aspect_name, entity=kind)
        return ingest(store, proposals, *rest, **options)

    def not_collecting(sandbox, *paths):
        reset = _is_loading.set(True)
        try:
            return load(sandbox, *paths)
        finally:
            _is_loading.reset(reset)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(model, "conformed", collecting_values)
        patch.setattr(AspectStore, "ingest", collecting_targets)
        patch.setattr(Sandbox, "load", not_collecting)
        yield


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    _samples.update((each, each) for each in getattr(node, "workeroutput", {}).get("aspects", ()))


def pytest_sessionfinish(session):
    if hasattr(session.config, "workeroutput"):
        session.config.workeroutput["aspects"] = list(_samples.values())
        return
    if not _samples:
        return
    name = f"the model of DataHub {oldest_model.VERSION}"
    if oldest_model.FOLDER.exists():
        faults = oldest_model.misfits([json.loads(each) for each in _samples.values()])
        lines = [f"{len(_samples)} shapes of aspect were checked against {name}."]
        lines += [f"FAILED {fault}" for fault in faults]
        has_failed = bool(faults)
    else:
        lines = [f"Nothing was checked against {name}. `make test` installs it."]
        has_failed = bool(os.environ.get("CI"))
    if terminal := session.config.pluginmanager.get_plugin("terminalreporter"):
        terminal.write_line("\n".join(["", *lines]), red=has_failed)
    if has_failed and session.exitstatus == pytest.ExitCode.OK:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
