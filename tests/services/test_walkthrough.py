"""The commands of docs/kafka.md, as they stand but for the ports."""

import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from tamis_services.broker import free_port

from tests.programs import program
from tests.services.harness import PATIENCE, ROOT, until

PAGE = (ROOT / "docs" / "kafka.md").read_text("utf-8")


def test_the_walk_through_does_what_it_says(tmp_path):
    for name in ("java", "mvn", "curl"):
        program(name)
    kafka, web = free_port(), free_port()
    script = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)).replace("8080", str(web))
    broker, serve, publish, clean, entities, decide, check = script.splitlines()
    env = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "TAMIS_KAFKA_BROKER": f"127.0.0.1:{kafka}",
        "TMPDIR": str(tmp_path),
        "no_proxy": "127.0.0.1",
    }

    def run(line):
        done = subprocess.run(line, shell=True, cwd=ROOT, env=env, capture_output=True, text=True, timeout=PATIENCE)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def latest(line):
        return {message["key"]: message["value"] for message in map(json.loads, run(line).splitlines())}

    with ExitStack() as running:

        def start(line, sign):
            log = tmp_path / f"{line.split()[1]}.log"
            with log.open("wb") as output:
                process = subprocess.Popen(shlex.split(line), cwd=ROOT, env=env, stdout=output, stderr=output)
            running.callback(process.wait, PATIENCE)
            running.callback(process.terminate)
            until(lambda: sign in log.read_text() or process.poll() is not None, line)
            assert process.poll() is None, log.read_text()
            return process

        processes = [start(broker.replace("&", f"--port {kafka}"), "is ready"), start(serve.rstrip("&"), "Serving")]
        count = int(run(publish).split()[1])
        until(lambda: len(latest(clean)) == count, "every record", pause=2)
        shown, first = json.loads(re.search(r"```json\n(.*?)```", PAGE, re.DOTALL)[1]), latest(clean)["001"]
        assert shown["fields"].items() <= first["fields"].items()
        assert 0 < sum("fields" in (entity or {}) for entity in latest(entities).values()) < count
        run(decide)
        until(lambda: (now := latest(clean))["001"]["entity"] == now["002"]["entity"], "the decision", pause=2)
        assert json.loads(run(check))["matches"][0]["record"] == "003"
    assert [process.returncode for process in processes] == [0, 0]
    assert not list(tmp_path.glob("tamis-broker-*"))
