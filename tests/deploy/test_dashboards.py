"""Every panel's query, against a real Prometheus that scrapes a real worker."""

import json
import math
import re
import shutil
from pathlib import Path

import httpx
import pytest
import yaml

from streamclust.config import Settings
from tests.servers import Server, free_port, until
from tests.service.harness import Service, succeeds

DEPLOY = Path(__file__).parents[2] / "deploy"
NAME = "Банк О'Кей"
TOKEN = "a-long-secret-for-this-test"


def prometheus(target, directory):
    """With the shipped configuration, but for the target's address, the token's place and the pace."""
    config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
    config["global"]["scrape_interval"] = "500ms"
    config["scrape_configs"][0]["static_configs"] = [{"targets": [target]}]
    config["scrape_configs"][0]["authorization"]["credentials_file"] = "token"
    (directory / "token").write_text(TOKEN)
    (directory / "prometheus.yml").write_text(yaml.safe_dump(config))
    shutil.copy(DEPLOY / "prometheus/rules.yml", directory)
    port = free_port()
    return Server(
        port,
        [
            "prometheus",
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=data",
            f"--web.listen-address=127.0.0.1:{port}",
        ],
        directory,
    )


def panel_queries():
    for file in (DEPLOY / "grafana/dashboards").iterdir():
        for panel in json.loads(file.read_text())["panels"]:
            assert panel["targets"]
            for target in panel["targets"]:
                query = target["expr"].replace("$__rate_interval", "1m")
                yield query.replace("${subscription:doublequote}", f'"{NAME}"')


def series_in_rules():
    return set(re.findall(r"\b(?:streamclust|process)_\w+", (DEPLOY / "prometheus/rules.yml").read_text()))


@pytest.mark.skipif(not shutil.which("prometheus"), reason="needs prometheus")
def test_every_panel_and_every_series_of_the_rules_has_data(kafka, topic, redis_url, tmp_path):
    waiting = {*panel_queries(), *series_in_rules()}
    assert len(waiting) > 30

    with Service(Settings(kafka=kafka, topic=topic, redis=redis_url), tmp_path) as service:
        service.subscribe(NAME)
        succeeds(service.settings, "source", "add", tmp_path)
        worker = service.start(token=TOKEN)
        service.send_more(100)
        service.wait(lambda: service.status(NAME).matched)
        with (
            prometheus(worker.listen, tmp_path) as server,
            httpx.Client(base_url=f"http://{server.address}") as http,
            service.under_load(),
        ):

            def has_data(query):
                reply = http.get("/api/v1/query", params={"query": query}).raise_for_status().json()
                return any(math.isfinite(float(one["value"][1])) for one in reply["data"]["result"])

            def all_have_data():
                waiting.difference_update([query for query in waiting if has_data(query)])
                return not waiting

            until(lambda: http.get("/-/ready").is_success and has_data("up == 1"))
            until(all_have_data, what=lambda: waiting)
            assert not has_data("streamclust_no_such_series")
