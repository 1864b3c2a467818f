"""The one Action class. A feature's plugin is a subclass that names its `feature`."""

import gc
from typing import Any, ClassVar, Self

from datahub_actions.pipeline.pipeline_context import PipelineContext

from datahub_freshness_action.catalog.settings import DataHubSettings
from datahub_freshness_action.common.errors import ConfigError
from datahub_freshness_action.common.settings import parse_settings
from datahub_freshness_action.events.action import WorkerAction
from datahub_freshness_action.events.files import DeadLetters
from datahub_freshness_action.events.startup import (
    check_pipeline_file,
    explained_startup,
    tidy_process_log,
)
from datahub_freshness_action.runtime.controller import Controller
from datahub_freshness_action.runtime.feature import Feature
from datahub_freshness_action.runtime.metrics import serve_status
from datahub_freshness_action.runtime.monitoring.server import StatusServer

# A slice makes many objects and few cycles. At Python's default they outlive enough collections to
# set off full ones, which walk the whole SDK while an event waits.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


class FeatureAction(WorkerAction):
    feature: ClassVar[Feature[Any]]
    _server: StatusServer | None = None

    @classmethod
    def create(cls, config_dict: dict[str, Any], ctx: PipelineContext) -> Self:
        tidy_process_log()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        path = check_pipeline_file(ctx.pipeline_name)
        with explained_startup():
            config = cls.feature.pipeline.parse_config(config_dict)
            if ctx.graph is None:
                raise ConfigError("datahub: this key is required. Add it, with a `server`.")
            block = ctx.graph.graph.config.model_dump(exclude_defaults=True)
            datahub = parse_settings(DataHubSettings, block, at="datahub")
            pipeline = cls.feature.pipeline(ctx.pipeline_name, datahub, config, path=path)
            dead_letters = DeadLetters(pipeline.dead_letter_path)
            controller = Controller(
                cls.feature.reconciler(pipeline), cls.feature.wants, dead_letters
            )
            address = config.monitoring.listen
            server = serve_status(controller, address) if address else None
        action = cls(controller, ctx, dead_letters=dead_letters, dry_run=config.dry_run)
        action._server = server
        return action

    def close(self) -> None:
        if server := self._server:
            self._server = None
            server.close()
        super().close()
