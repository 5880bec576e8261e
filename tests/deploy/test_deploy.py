"""docker-compose.yml and deploy/, run as far as they can be without a Docker engine."""

import json
import os
import re
import subprocess
import tomllib
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlencode

import pytest
import yaml
from tamis_services.broker import KAFKA_VERSION, Broker, free_port

from tests.programs import program
from tests.services.harness import TAMIS, Stream, Worker, until
from tests.web.harness import TOKEN, Client, people

ROOT = Path(__file__).parents[2]
PROMETHEUS, GRAFANA = ROOT / "deploy" / "prometheus", ROOT / "deploy" / "grafana"
SERVICES = ["mapper", "reducer", "dedup", "review"]


def read_yaml(path):
    return yaml.safe_load(path.read_text())


ALERTS = [rule for group in read_yaml(PROMETHEUS / "alerts.yml")["groups"] for rule in group["rules"]]
PANELS = json.loads((GRAFANA / "dashboards" / "tamis.json").read_text())["panels"]


def compose_config(token):
    command = [program("docker-compose"), "config", "--format", "json"]
    return subprocess.run(
        command, cwd=ROOT, env=os.environ | {"TAMIS_REVIEW_TOKEN": token}, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def compose():
    done = compose_config(TOKEN)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


def outside(service, path, folder=None):
    """Where a path in a container lies on this machine. A volume is a folder."""
    for mount in service["volumes"]:
        if Path(path).is_relative_to(mount["target"]):
            source = Path(mount["source"]) if mount["type"] == "bind" else folder / mount["source"]
            return source / Path(path).relative_to(mount["target"])
    raise AssertionError(f"Nothing is mounted at {path}.")


def test_the_stack_needs_a_token_and_publishes_on_loopback_alone(compose):
    assert "TAMIS_REVIEW_TOKEN" in compose_config("").stderr
    assert {port["host_ip"] for service in compose.values() for port in service.get("ports", ())} == {"127.0.0.1"}


def test_one_image_holds_all_that_the_package_is_built_from(compose):
    assert len({compose[name]["image"] for name in SERVICES}) == 1
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["setuptools"]["package-dir"].values()
    copies = re.findall(r"^COPY (\w.*) \S+$", (ROOT / "Dockerfile").read_text(), re.MULTILINE)
    sent = re.findall(r"^!(.+)$", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert {"pyproject.toml", project["project"]["readme"], *packages} <= set(" ".join(copies).split()) == set(sent)


def test_grafana_is_given_the_dashboard_and_its_data_source(compose):
    grafana = compose["grafana"]
    provisioning = outside(grafana, "/etc/grafana/provisioning")
    [source] = read_yaml(provisioning / "datasources" / "prometheus.yml")["datasources"]
    [provider] = read_yaml(provisioning / "dashboards" / "tamis.yml")["providers"]
    home = outside(grafana, grafana["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"])
    assert list(outside(grafana, provider["options"]["path"]).iterdir()) == [home]
    assert source["url"] == f"http://prometheus:{compose['prometheus']['ports'][0]['target']}"
    assert {panel["datasource"]["uid"] for panel in PANELS} == {source["uid"]}


def test_every_alert_fires_as_its_test_says_and_has_its_part_of_the_runbook():
    for arguments in (["check", "config", "prometheus.yml"], ["test", "rules", "alerts.test.yml"]):
        done = subprocess.run([program("promtool"), *arguments], cwd=PROMETHEUS, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    checks = [check for test in read_yaml(PROMETHEUS / "alerts.test.yml")["tests"] for check in test["alert_rule_test"]]
    names = [alert["alert"] for alert in ALERTS]
    assert {check["alertname"] for check in checks if check["exp_alerts"]} == set(names)
    assert re.findall(r"^### (Tamis\w+)$", (ROOT / "docs" / "runbook.md").read_text(), re.MULTILINE) == names


def kafka_of(service, folder):
    """The compose file's broker, and the local address for each that it advertises."""
    assert service["image"] == f"apache/kafka:{KAFKA_VERSION}"
    program("java"), program("mvn")
    settings = {name.removeprefix("KAFKA_").lower().replace("_", "."): v for name, v in service["environment"].items()}
    advertised = dict(each.split("://") for each in settings.pop("advertised.listeners").split(","))
    bound = dict(each.split("://") for each in settings["listeners"].split(","))
    assert all(address.endswith(bound[name]) for name, address in advertised.items())
    assert settings.pop("controller.quorum.voters") == f"{settings['node.id']}@kafka{bound['CONTROLLER']}"

    local = {address: f"127.0.0.1:{free_port()}" for address in advertised.values()}
    settings["listeners"] = ",".join(f"{name}://{local[address]}" for name, address in advertised.items())
    settings["log.dirs"] = str(outside(service, settings["log.dirs"], folder) / "topics")
    return Broker(outside(service, service["environment"]["KAFKA_LOG_DIRS"], folder), free_port(), settings), local


def worker_of(service, addresses, log):
    """A service's command and environment, on loopback. A later --port overrides its own."""
    places = addresses | {"0.0.0.0": "127.0.0.1"}
    command = [outside(service, word, log.parent) if word[0] == "/" else word for word in service["command"]]
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("TAMIS_")}
    env = inherited | {name: places.get(value, value) for name, value in service["environment"].items()}
    return Worker([*TAMIS, *(places.get(word, word) for word in command)], env, log)


@contextmanager
def prometheus_of(workers, folder):
    """The configuration as it is, but quicker, and told what Docker's DNS would answer."""
    config = read_yaml(PROMETHEUS / "prometheus.yml")
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["rule_files"] = [str(PROMETHEUS / name) for name in config["rule_files"]]
    [job] = config["scrape_configs"]
    [discovery] = job.pop("dns_sd_configs")
    job["static_configs"] = [
        {"targets": [f"127.0.0.1:{workers[name].port}"], "labels": {"__meta_dns_name": name}}
        for name in discovery["names"]
    ]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"
    options = ["--config.file=prometheus.yml", f"--web.listen-address={address}", "--storage.tsdb.path=series"]
    with subprocess.Popen([program("prometheus"), *options, "--log.level=error"], cwd=folder) as process:
        try:
            yield Client(f"http://{address}")
        finally:
            process.kill()


def series(prometheus, expression):
    """What a query finds, once Prometheus is up. An invalid one fails."""
    try:
        query = urlencode({"query": expression.replace("$__rate_interval", "1m")})
        status, answer, _ = prometheus.send(f"/api/v1/query?{query}")
    except ConnectionError:
        return []
    assert status in (200, 503), (expression, answer)
    return [float(each["value"][1]) for each in answer["data"]["result"]] if status == 200 else []


def test_the_stack_runs_without_containers_and_every_query_finds_its_series(compose, tmp_path):
    program("prometheus")
    kafka, addresses = kafka_of(compose["kafka"], tmp_path)
    [published] = compose["kafka"]["ports"]
    with kafka, Stream(addresses[f"127.0.0.1:{published['published']}"], tmp_path) as stream, ExitStack() as stack:
        workers = {name: worker_of(compose[name], addresses, tmp_path / f"{name}.log") for name in SERVICES}
        stream.name, stream.workers = "tamis", list(workers.values())
        [scraped] = read_yaml(PROMETHEUS / "prometheus.yml")["scrape_configs"][0]["dns_sd_configs"]
        for name, worker in workers.items():
            command, port = compose[name]["command"], str(scraped["port"])
            assert command[command.index("--port") + 1] == port
            *_, health_check = compose[name]["healthcheck"]["test"]
            worker.wait_ready()
            subprocess.run([TAMIS[0], "-c", health_check.replace(port, str(worker.port))], check=True)
        prometheus = stack.enter_context(prometheus_of(workers, tmp_path))

        rows = people()
        stream.publish((row["id"], row) for row in rows)
        until(lambda: len(stream.topic("clean").latest()) == len(rows), "the clean records")
        page = Client(workers["review"].url, headers={"Authorization": f"Bearer {TOKEN}"})
        assert page("/check", rows[200])["verdict"] == "duplicate"
        until(lambda: series(prometheus, "sum(tamis_stored_records)") == [len(rows)], "a scrape", pause=1)

        selectors = {
            found for alert in ALERTS for found in re.findall(r"(?:tamis|process)_\w+(?:{.*?})?", alert["expr"])
        }
        for query in [*selectors, *(target["expr"] for panel in PANELS for target in panel["targets"])]:
            until(lambda query=query: series(prometheus, query), f"series of {query}", seconds=60, pause=1)

        def rules():
            return [rule for group in prometheus("/api/v1/rules")["data"]["groups"] for rule in group["rules"]]

        until(lambda: [rule["health"] for rule in rules()] == ["ok"] * len(ALERTS), "every alert to be evaluated")
        assert [rule["name"] for rule in rules() if rule["state"] == "firing"] == []
