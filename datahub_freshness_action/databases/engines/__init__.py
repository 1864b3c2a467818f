"""What differs between databases. Each module is named for a DataHub platform and has an `ENGINE`.

Checking a config imports these modules, so they import their drivers only inside methods.
"""

import pkgutil
from functools import cache
from importlib import import_module

from datahub_freshness_action.common.text import quoted
from datahub_freshness_action.databases.engines.base import Engine


@cache
def engine_for(platform: str) -> Engine:
    modules = {module.name for module in pkgutil.iter_modules(__path__)}
    platforms = sorted(name for name in modules - {"base"} if not name.startswith("_"))
    if platform not in platforms:
        raise ValueError(
            f"{quoted(platform)} cannot be measured. The platforms are: {', '.join(platforms)}."
        )
    engine: Engine = import_module(f"{__name__}.{platform}").ENGINE
    return engine
