"""What can be checked of the deployment files without Docker, Kubernetes or Grafana."""

import json
import os
import runpy
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import typer
import yaml

from streamclust.cli import app
from streamclust.config import Settings, load_settings

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def run(program, *arguments, **environment):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    done = subprocess.run([program, *arguments], env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def check_settings(variables, monkeypatch):
    for name, value in variables.items():
        assert name.removeprefix("STREAMCLUST_").lower() in Settings.__struct_fields__
        monkeypatch.setenv(name, value)
    load_settings()


def check_arguments(name, *arguments):
    """Parse a command line, and do not run it."""
    typer.main.get_command(app).commands[name].make_context(name, list(arguments))


def in_checkout(line):
    return line.replace("/opt/streamclust/sample", str(ROOT / "streamclust/service/demo/sample"))


def test_prometheus_configuration_and_rules(tmp_path):
    in_cluster = yaml.safe_load((DEPLOY / "prometheus/kubernetes.yml").read_text())
    del in_cluster["scrape_configs"][0]["kubernetes_sd_configs"]  # Debian builds Prometheus without it
    (tmp_path / "kubernetes.yml").write_text(yaml.safe_dump(in_cluster))
    for file in (DEPLOY / "prometheus/prometheus.yml", tmp_path / "kubernetes.yml"):
        run("promtool", "check", "config", "--syntax-only", file)  # the token's file is not on this machine
    run("promtool", "test", "rules", DEPLOY / "prometheus/rules_test.yml")


def test_the_manuals_prometheus_configuration_loads_the_rules(tmp_path):
    manual = (ROOT / "docs/first-dashboard.md").read_text(encoding="utf-8")
    (tmp_path / "prometheus.yml").write_text(manual.split("```yaml")[1].split("```")[0])
    (tmp_path / "deploy").symlink_to(DEPLOY)
    assert "1 rule files found" in run("promtool", "check", "config", tmp_path / "prometheus.yml")


def test_every_rule_has_a_test_in_which_it_fires():
    [group] = yaml.safe_load((DEPLOY / "prometheus/rules.yml").read_text())["groups"]
    cases = yaml.safe_load((DEPLOY / "prometheus/rules_test.yml").read_text())["tests"]
    fired = {one["alertname"] for case in cases for one in case["alert_rule_test"] if one["exp_alerts"]}
    assert fired == {rule["alert"] for rule in group["rules"]}


def test_the_dashboards_are_what_their_script_builds():
    built = runpy.run_path(DEPLOY / "grafana/build.py")["dashboards"]()
    assert built == {file.name: file.read_text() for file in (DEPLOY / "grafana/dashboards").iterdir()}


def test_the_dockerfile_copies_what_exists_and_drops_root():
    lines = [line.split() for line in (DEPLOY / "Dockerfile").read_text().splitlines() if line]
    copied = [name for verb, *names in lines if verb == "COPY" and names[0][0] != "-" for name in names[:-1]]
    allowed = (DEPLOY / "Dockerfile.dockerignore").read_text().split()
    assert copied
    for name in copied:
        assert (ROOT / name).exists()
        assert f"!{Path(name).parts[0]}" in allowed
    assert [int(line[1]) > 0 for line in lines if line[0] == "USER"] == [True]


def test_compose(monkeypatch):
    line = ["docker-compose", "-f", DEPLOY / "compose.yml", "config", "--format", "json"]
    services = json.loads(run(*line, STREAMCLUST_TOKEN="a-long-secret-for-this-test"))["services"]
    assert services.keys() == {"kafka", "redis", "worker", "collect", "feed", "prometheus", "grafana"}
    assert {port["host_ip"] for one in services.values() for port in one.get("ports", [])} == {"127.0.0.1"}
    for volume in (volume for one in services.values() for volume in one.get("volumes", [])):
        assert volume["type"] == "volume" or Path(volume["source"]).is_dir()
    [job] = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())["scrape_configs"]
    [secret] = services["prometheus"]["secrets"]
    assert job["authorization"]["credentials_file"] == f"/run/secrets/{secret['source']}"
    check_settings(services["worker"]["environment"], monkeypatch)
    check_arguments(*services["collect"]["command"])
    for command in in_checkout(*services["feed"]["command"]).split("&&"):
        check_arguments(*shlex.split(command)[1:])


@pytest.mark.parametrize(
    ("layout", "verbs", "service"),
    [("base", ["run", "serve"], "streamclust"), ("scaled", ["route", "run", "serve"], "streamclust-run")],
)
def test_kubernetes(layout, verbs, service, monkeypatch):
    from kubernetes_validate import validate

    objects = list(yaml.safe_load_all(run("kubectl", "kustomize", DEPLOY / "kubernetes" / layout)))
    for one in objects:
        validate(one, "1.33", strict=True)

    def of_kind(kind):
        return {one["metadata"]["name"]: one for one in objects if one["kind"] == kind}

    pods = [one["spec"]["template"] for one in of_kind("Deployment").values()]

    def selected(labels):
        matching = (pod for pod in pods if labels.items() <= pod["metadata"]["labels"].items())
        return sorted(pod["spec"]["containers"][0]["args"][0] for pod in matching)

    for kind, without_port in (("Deployment", ["collect"]), ("PodDisruptionBudget", [])):
        chosen = [selected(one["spec"]["selector"]["matchLabels"]) for one in of_kind(kind).values()]
        assert sorted(chosen) == [[verb] for verb in (*without_port, *verbs)]
    # Neither the page nor a pod's life may hang on Kafka.
    assert {name: selected(one["spec"]["selector"]) for name, one in of_kind("Service").items()} == {
        service: ["serve"]
    }
    for pod in pods:
        [main] = pod["spec"]["containers"]
        assert main["args"] == ["collect"] or main["livenessProbe"]["httpGet"]["path"] == "/livez"
        check_settings(of_kind("ConfigMap")[main["envFrom"][0]["configMapRef"]["name"]]["data"], monkeypatch)
        for container in (*pod["spec"].get("initContainers", ()), main):
            check_arguments(*map(in_checkout, container["args"]))

    [job] = yaml.safe_load((DEPLOY / "prometheus/kubernetes.yml").read_text())["scrape_configs"]
    [scraped] = job["kubernetes_sd_configs"][0]["selectors"]
    assert selected(dict([scraped["label"].split("=")])) == [verb for verb in verbs if verb != "serve"]
