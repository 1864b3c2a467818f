"""A script passes "" for a variable that is not set, which must not choose another behaviour."""

import pytest
from click.testing import CliRunner

from datahub_freshness_action.cli.main import main


@pytest.mark.parametrize(
    "command",
    [
        "trust navigate --gate",
        "claims proxy --agent",
        "claims list --agent",
        "claims check --column",
        "init --server",
    ],
)
def test_an_empty_value_is_refused(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DATAHUB_GMS_URL", raising=False)

    result = CliRunner().invoke(main, [*command.split(), ""])

    assert result.exit_code == 2
    assert f"'{command.split()[-1]}': it is empty" in result.stderr
