"""The example configs, alert rules and deployment files, each read by the tool it is meant for."""

import json
import os
import re
import shutil
import subprocess

import kubernetes_validate
import pytest
import yaml

from datahub_freshness_action.claims.config import ClaimsConfig
from datahub_freshness_action.claims.pipeline import ClaimsPipeline
from datahub_freshness_action.common.errors import ConfigError
from datahub_freshness_action.common.pipeline_file import load_pipeline_file
from datahub_freshness_action.databases.config import DatabaseConfig
from datahub_freshness_action.events.source_config import SourceConfig, parse_source_config
from datahub_freshness_action.freshness.config import FreshnessConfig, Rule
from datahub_freshness_action.freshness.measure.pipeline import FreshnessPipeline
from datahub_freshness_action.runtime.config import MonitoringSettings
from datahub_freshness_action.trust.config import TrustConfig
from datahub_freshness_action.trust.pipeline import TrustPipeline
from scripts.deployment_tools import find_program
from tests.support.processes import ROOT

ALERTS = ROOT / "configs/prometheus/alerts.yml"
ALERT_CASES = ROOT / "tests/operating/alert_cases.yml"
CONFIG_MAP, CLAIM, DEPLOYMENT = yaml.safe_load_all((ROOT / "docker/kubernetes.yml").read_text())
TRUST_MANIFESTS = list(yaml.safe_load_all((ROOT / "docker/kubernetes-trust.yml").read_text()))
TRUST_EXAMPLE = ROOT / "configs/trust.yml"
CLAIMS_MANIFESTS = list(yaml.safe_load_all((ROOT / "docker/kubernetes-claims.yml").read_text()))
CLAIMS_EXAMPLE = ROOT / "configs/claims.yml"


def run(name, *arguments):
    program = find_program(name) or pytest.skip(f"{name} is missing. `make test` fetches it.")
    result = subprocess.run([program, *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def load(path, pipeline_class=FreshnessPipeline):
    """As at start-up, short of connecting to anything."""
    parse_source_config(load_pipeline_file(path, with_source=True).source.config)
    with pipeline_class.from_file(path) as pipeline:
        return pipeline.config


def uncommented(example):
    return re.sub(r"(?m)^( +)# (?=[a-z_]+:| +- )", r"\1", example.read_text())


def compose_project(*options):
    arguments = ("-f", ROOT / "docker/compose.yml", *options, "config", "--format", "json")
    return json.loads(run("docker-compose", *arguments))


@pytest.fixture
def secrets(tmp_path, monkeypatch):
    files = {"crm-url": "mysql://crm-db/crm", "shop-url": "postgresql://shop-db/shop"}
    for name, text in (files | dict.fromkeys(["crm-password", "crm-key-password"], "k3y!")).items():
        (tmp_path / name).write_text(text)
    variables = {
        "DATAHUB_GMS_URL": "http://gms:8080",
        "DATAHUB_GMS_TOKEN": "example-t0ken",
        "KAFKA_BOOTSTRAP_SERVER": "broker:9092",
        "SCHEMA_REGISTRY_URL": "http://gms:8080/schema-registry/api/",
        "PG_URL": files["shop-url"],
        "SHOP_PASSWORD": "example-passw0rd",
        "SECRETS_DIR": str(tmp_path),
        "SLACK_WEBHOOK_URL": "https://slack.invalid/services/T0/B0/example",
        "PAGER_URL": "https://pager.invalid/hooks/example-1",
        "PAGER_SECRET": "example-signing-key-of-some-length",
    }
    monkeypatch.setattr(os, "environ", os.environ | variables)
    return tmp_path


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/freshness*.yml")), ids=lambda p: p.name)
def test_every_example_loads(path, secrets):
    assert load(path).databases


@pytest.mark.parametrize(
    ("pipeline_class", "config_map"),
    [
        (FreshnessPipeline, CONFIG_MAP),
        (TrustPipeline, TRUST_MANIFESTS[0]),
        (ClaimsPipeline, CLAIMS_MANIFESTS[0]),
    ],
)
def test_the_variable_gives_a_dry_run_with_a_file_that_lacks_it(
    secrets, pipeline_class, config_map
):
    [text], path = config_map["data"].values(), secrets / "pipeline.yml"
    path.write_text(re.sub("/run/secrets/freshness|/etc/freshness", str(secrets), text))
    shutil.copy(ROOT / "configs/freshness.minimal.yml", secrets / "freshness.yml")
    variable = f"{pipeline_class.action_type.upper()}_DRY_RUN"

    for value, is_dry in [("true", True), ("1", True), ("false", False), ("", False)]:
        os.environ[variable] = value
        assert load(path, pipeline_class).dry_run is is_dry
    os.environ[variable] = "ture"
    with pytest.raises(ConfigError, match=f"{variable}: .*boolean"):
        load(path, pipeline_class)


def test_the_full_example_shows_every_key():
    """A key counts wherever it stands in the file, even in a comment."""
    text = (ROOT / "configs/freshness.full.yml").read_text()
    models = (FreshnessConfig, DatabaseConfig, Rule, MonitoringSettings, SourceConfig)

    words = set(text.replace("{", " ").split())
    missing = [key for model in models for key in model.model_fields if f"{key}:" not in words]

    assert missing == [], "Add these to configs/freshness.full.yml."


def test_the_trust_example_has_the_default_model_and_switches_nothing_on(secrets):
    config = load(TRUST_EXAMPLE, TrustPipeline)

    assert config.scoring == TrustConfig().scoring
    assert not any([config.incidents, config.notify, config.record_refusals, config.dry_run])


def test_the_trust_example_sets_every_key_once_its_settings_are_uncommented(secrets):
    path = secrets / "trust.yml"
    path.write_text(uncommented(TRUST_EXAMPLE))

    assert load(path, TrustPipeline).model_fields_set == TrustConfig.model_fields.keys()


def test_the_claims_example_shows_every_key_and_the_default_limits(secrets):
    path = secrets / "claims.yml"
    path.write_text(uncommented(CLAIMS_EXAMPLE))
    limits = {"sensitive", "writes_per_minute", "probes_per_day", "incidents", "dry_run"}

    shipped = load(CLAIMS_EXAMPLE, ClaimsPipeline)
    whole = ClaimsPipeline.parse_config(load_pipeline_file(path).action.config)

    assert shipped.model_dump(include=limits) == ClaimsConfig().model_dump(include=limits)
    assert whole.model_fields_set == ClaimsConfig.model_fields.keys()


def test_promtool_accepts_the_alerts_and_they_fire_when_they_should():
    run("promtool", "check", "rules", ALERTS)
    run("promtool", "test", "rules", ALERT_CASES)


def test_every_alert_has_a_case_and_a_section_of_the_runbook():
    for rule in yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]:
        assert rule["alert"] in ALERT_CASES.read_text()
        assert f"### {rule['alert']}\n" in (ROOT / "docs/operate/runbook.md").read_text()


def test_the_compose_file_joins_the_quickstart_and_mounts_a_config_that_the_image_reads():
    project = compose_project()

    service = project["services"]["freshness"]
    [network], config = service["networks"], service["volumes"][0]
    assert project["networks"][network]["name"] == "datahub_network"
    assert (ROOT / config["source"]).is_file()
    assert f'"{config["target"]}"]' in (ROOT / service["build"]["dockerfile"]).read_text()


def test_compose_gives_each_action_its_token_its_dry_run_and_your_variables(monkeypatch, tmp_path):
    monkeypatch.setenv("DATAHUB_GMS_TOKEN", "shared")
    names = ("freshness", "trust", "claims")
    shared = compose_project()["services"]
    for name in names:
        monkeypatch.setenv(f"{name.upper()}_TOKEN", name)
    monkeypatch.setenv("TRUST_DRY_RUN", "true")
    lines = ("SLACK_WEBHOOK_URL=hook", "FRESHNESS_DRY_RUN=true", "CLAIMS_DRY_RUN=true")
    (tmp_path / ".env").write_text("\n".join(lines))

    own = compose_project("--project-directory", tmp_path)["services"]

    assert {each["environment"]["DATAHUB_GMS_TOKEN"] for each in shared.values()} == {"shared"}
    for name in names:
        keys = ("DATAHUB_GMS_TOKEN", f"{name.upper()}_DRY_RUN", "SLACK_WEBHOOK_URL")
        assert [own[name]["environment"][key] for key in keys] == [name, "true", "hook"]


def test_compose_gives_no_service_the_secrets_of_another(tmp_path):
    names = ("FRESHNESS_TOKEN", "TRUST_TOKEN", "CLAIMS_TOKEN", "CONSOLE_SECRET")
    (tmp_path / ".env").write_text("\n".join(f"{name}=the-{name}" for name in names))

    services = compose_project("--project-directory", tmp_path)["services"]

    assert {
        service: {name for name in names if f"the-{name}" in each["environment"].values()}
        for service, each in services.items()
    } == {
        "freshness": {"FRESHNESS_TOKEN"},
        "trust": {"TRUST_TOKEN"},
        "claims": {"CLAIMS_TOKEN"},
        "console": {"FRESHNESS_TOKEN", "CONSOLE_SECRET"},
    }


def test_no_two_deployments_share_a_token():
    deployments = (DEPLOYMENT, TRUST_MANIFESTS[-1], CLAIMS_MANIFESTS[-1])
    tokens = (each["spec"]["template"]["spec"]["containers"][0]["env"][0] for each in deployments)

    assert len({each["valueFrom"]["secretKeyRef"]["name"] for each in tokens}) == 3


def test_compose_keeps_the_history_on_a_volume(monkeypatch):
    services = compose_project()["services"]
    trust = services["trust"]
    mounted, history = trust["volumes"]
    monkeypatch.setattr(os, "environ", os.environ | trust["environment"])

    config = load(ROOT / mounted["source"], TrustPipeline)

    assert mounted["target"] == trust["command"][-1]
    assert config.history_url.get_secret_value().startswith(f"sqlite:///{history['target']}/")
    assert f"WORKDIR {history['target']}\n" in (ROOT / "docker/Dockerfile").read_text()
    assert (history["type"], history.get("read_only")) == ("volume", None)
    assert config.monitoring.listen.replace("0.0.0.0", "") in trust["healthcheck"]["test"][-1]
    assert {port["host_ip"] for each in services.values() for port in each["ports"]} == {
        "127.0.0.1"
    }


def test_compose_gives_claims_the_monitors_file_and_a_volume_for_its_ledger(monkeypatch, tmp_path):
    service = compose_project()["services"]["claims"]
    *files, ledger = service["volumes"]
    for each in files:
        shutil.copy(each["source"], tmp_path / each["target"].removeprefix("/etc/freshness/"))
    login = {"PG_URL": "postgresql://shop-db/shop"}
    monkeypatch.setattr(os, "environ", os.environ | service["environment"] | login)

    config = load(tmp_path / "claims.yml", ClaimsPipeline)

    assert service["command"][-1] == files[0]["target"]
    assert config.agents == ("urn:li:corpuser:docbot*",)
    assert load(tmp_path / config.freshness_config).databases
    assert config.history_url.get_secret_value().startswith(f"sqlite:///{ledger['target']}/")
    assert (ledger["type"], ledger.get("read_only")) == ("volume", None)
    assert config.monitoring.listen.replace("0.0.0.0", "") in service["healthcheck"]["test"][-1]


def test_compose_gives_the_console_each_file_and_each_history():
    services = compose_project()["services"]
    console = services["console"]
    mounted = {each["target"]: each["source"] for each in console["volumes"]}

    assert {each for each in console["command"] if each.endswith(".yml")} <= mounted.keys()
    assert mounted["/var/lib/freshness"] == services["freshness"]["volumes"][-1]["source"]
    for name in ("trust", "claims"):
        variable = f"{name.upper()}_HISTORY_URL"
        folder, _, file = (
            console["environment"][variable].removeprefix("sqlite:///").rpartition("/")
        )
        assert mounted[folder] == services[name]["volumes"][-1]["source"]
        assert services[name]["environment"][variable].endswith(f"/{file}")


@pytest.mark.parametrize(
    "manifest",
    [CONFIG_MAP, CLAIM, DEPLOYMENT, *TRUST_MANIFESTS, *CLAIMS_MANIFESTS],
    ids=lambda each: each["kind"],
)
def test_the_kubernetes_manifests_fit_the_strict_schema(manifest):
    assert kubernetes_validate.validate(manifest, "1.33", strict=True)


def test_the_deployment_probes_the_port_that_its_config_serves(secrets):
    [container] = DEPLOYMENT["spec"]["template"]["spec"]["containers"]
    mounts = {each["name"]: each["mountPath"] for each in container["volumeMounts"]}
    path = secrets / "freshness.yml"
    path.write_text(CONFIG_MAP["data"]["freshness.yml"].replace(mounts["secrets"], str(secrets)))

    [port] = container["ports"]

    assert load(path).monitoring.listen == f"0.0.0.0:{port['containerPort']}"
    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        assert container[probe]["httpGet"]["port"] == port["name"]


def test_the_monitors_history_outlives_its_pod():
    pod = DEPLOYMENT["spec"]["template"]["spec"]
    mounts = {each["mountPath"]: each["name"] for each in pod["containers"][0]["volumeMounts"]}
    folder = re.findall(r"WORKDIR (\S+)", (ROOT / "docker/Dockerfile").read_text())[-1]

    [volume] = (each for each in pod["volumes"] if each["name"] == mounts[folder])

    assert volume["persistentVolumeClaim"]["claimName"] == CLAIM["metadata"]["name"]


def test_the_trust_deployment_keeps_its_history_on_its_claim_and_probes_its_port(secrets):
    config_map, claim, deployment = TRUST_MANIFESTS
    pod = deployment["spec"]["template"]["spec"]
    action = pod["containers"][0]
    mounts = {each["name"]: each["mountPath"] for each in action["volumeMounts"]}
    [volume] = (each for each in pod["volumes"] if "persistentVolumeClaim" in each)
    [port] = action["ports"]
    path = secrets / "trust.yml"
    path.write_text(config_map["data"]["trust.yml"])

    config = load(path, TrustPipeline)

    assert all(f"{mounts['config']}/trust.yml" in each["args"] for each in pod["containers"])
    assert volume["persistentVolumeClaim"]["claimName"] == claim["metadata"]["name"]
    assert config.history_url.get_secret_value().startswith(f"sqlite:///{mounts[volume['name']]}/")
    assert pod["securityContext"]["fsGroup"] == pod["securityContext"]["runAsGroup"] != 0
    assert config.monitoring.listen == f"0.0.0.0:{port['containerPort']}"
    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        assert action[probe]["httpGet"]["port"] == port["name"]


def test_the_claims_deployment_mounts_the_monitors_file_but_not_its_token(secrets):
    config_map, claim, deployment = CLAIMS_MANIFESTS
    pod = deployment["spec"]["template"]["spec"]
    [action] = pod["containers"]
    mounts = {each["name"]: each["mountPath"] for each in action["volumeMounts"]}
    volumes = {each["name"]: each for each in pod["volumes"]}
    maps = {each["metadata"]["name"]: each["data"] for each in (CONFIG_MAP, config_map)}
    for source in volumes["config"]["projected"]["sources"]:
        for name, text in maps[source["configMap"]["name"]].items():
            local = re.sub(f"{mounts['secrets']}|{mounts['config']}", str(secrets), text)
            (secrets / name).write_text(local)

    config = load(secrets / "claims.yml", ClaimsPipeline)

    assert load(config.freshness_config).databases
    assert [each["key"] for each in volumes["secrets"]["secret"]["items"]] == ["shop-url"]
    assert volumes["ledger"]["persistentVolumeClaim"]["claimName"] == claim["metadata"]["name"]
    assert config.history_url.get_secret_value().startswith(f"sqlite:///{mounts['ledger']}/")
    assert config.monitoring.listen == f"0.0.0.0:{action['ports'][0]['containerPort']}"
