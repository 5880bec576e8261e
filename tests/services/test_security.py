"""TLS and SASL against a real broker, under a certificate authority made for the test."""

import subprocess

import pytest
from tamis_services.broker import free_port
from tamis_services.runtime.kafka.connection import administering, connection

from tamis.config.kafka import KafkaSettings
from tamis.errors import TamisError
from tests.programs import program
from tests.services.brokers import own_broker
from tests.services.harness import Stream, until

PASSWORD = "hunter-two-and-a-half"
LISTENERS = {"PLAINTEXT": "PLAINTEXT", "TLS": "SSL", "LOGIN": "SASL_PLAINTEXT", "BOTH": "SASL_SSL"}


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    """An authority, and the certificates that it signs for the broker's address and for a client."""
    folder = tmp_path_factory.mktemp("pem")

    def certify(name, *more):
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-keyout", f"{name}.key"]
        command = [program("openssl"), "req", "-x509", "-days", "2", "-subj", f"/CN={name}", "-out", f"{name}.crt"]
        subprocess.run([*command, *key, *more], cwd=folder, check=True, capture_output=True)

    signed = ["-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    certify("ca", "-nodes", "-addext", "keyUsage=keyCertSign")
    certify("stranger", "-nodes")
    certify("broker", "-nodes", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    certify("client", "-passout", f"pass:{PASSWORD}", *signed)
    (folder / "broker.pem").write_text((folder / "broker.key").read_text() + (folder / "broker.crt").read_text())
    return folder


@pytest.fixture(scope="module")
def ports(pem, tmp_path_factory):
    """A broker with a port for each protocol. The one for SSL alone asks for a client's certificate."""
    ports = {name: free_port() for name in LISTENERS}
    modules = "org.apache.kafka.common.security"
    settings = {
        "listeners": ",".join(f"{name}://127.0.0.1:{port}" for name, port in ports.items()),
        "listener.security.protocol.map": ",".join(map(":".join, [*LISTENERS.items(), ("CONTROLLER", "PLAINTEXT")])),
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": str(pem / "broker.pem"),
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": str(pem / "ca.crt"),
        "listener.name.tls.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
    }
    for listener in ("listener.name.login", "listener.name.both"):
        plain = f'{modules}.plain.PlainLoginModule required user_ada="{PASSWORD}";'
        settings[f"{listener}.plain.sasl.jaas.config"] = plain
        for bits in (256, 512):
            settings[f"{listener}.scram-sha-{bits}.sasl.jaas.config"] = f"{modules}.scram.ScramLoginModule required;"
    users = [f"--add-scram=SCRAM-SHA-{bits}=[name=ada,password={PASSWORD}]" for bits in (256, 512)]
    with own_broker(tmp_path_factory.mktemp("secure"), ports["PLAINTEXT"], settings, users):
        yield {protocol: ports[name] for name, protocol in LISTENERS.items()}


@pytest.mark.parametrize(
    ("protocol", "mechanism"),
    [("SSL", None), ("SASL_PLAINTEXT", "SCRAM-SHA-256"), ("SASL_SSL", "PLAIN"), ("SASL_SSL", "SCRAM-SHA-512")],
)
def test_a_pipeline_runs_over_each_protocol_and_shows_no_secret(ports, pem, tmp_path, protocol, mechanism):
    lines = [f'security.protocol = "{protocol}"', f'ssl.ca.location = "{pem / "ca.crt"}"']
    if mechanism:
        lines += [f'sasl.mechanism = "{mechanism}"', 'sasl.username = "ada"']
    else:
        lines += [f'ssl.certificate.location = "{pem / "client.crt"}"', f'ssl.key.location = "{pem / "client.key"}"']
    (tmp_path / "tamis.toml").write_text("\n".join(['stages = ["points"]', 'points.fields = ["x"]', "[kafka]", *lines]))
    env = {"TAMIS_KAFKA_SASL_PASSWORD" if mechanism else "TAMIS_KAFKA_SSL_KEY_PASSWORD": PASSWORD}
    with Stream(f"127.0.0.1:{ports['PLAINTEXT']}", tmp_path, env=env) as stream:
        stream.broker = f"127.0.0.1:{ports[protocol]}"
        worker = stream.serve("mapper", options=["--config", tmp_path / "tamis.toml"]).wait_ready()
        stream.publish([("a", {"name": "Ada"})])
        assert until(stream.topic("clean").latest, "a clean record")["a"]["fields"] == {"name": "Ada"}
        assert PASSWORD not in worker.log + worker.get("/metrics")


@pytest.mark.parametrize(
    ("host", "authority", "password", "mechanism", "words"),
    [
        ("127.0.0.1", "ca", "not-the-password", "PLAIN", "refused the login"),
        ("127.0.0.1", "ca", "not-the-password", "SCRAM-SHA-512", "refused the login"),
        ("127.0.0.1", "stranger", PASSWORD, "PLAIN", "certificate"),
        ("localhost", "ca", PASSWORD, "PLAIN", "certificate"),
    ],
)
def test_a_wrong_password_authority_or_host_name_is_refused_in_words(
    ports, pem, host, authority, password, mechanism, words
):
    settings = KafkaSettings(
        broker=f"{host}:{ports['SASL_SSL']}",
        security={"protocol": "SASL_SSL"},
        sasl={"mechanism": mechanism, "username": "ada", "password": password},
        ssl={"ca": {"location": pem / f"{authority}.crt"}},
    )
    with pytest.raises(TamisError, match=words) as raised, administering(connection(settings)):
        pass
    assert password not in f"{raised.value} {settings!r}"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"broker": "kafka"}, "HOST:PORT"),
        ({"broker": "PLAINTEXT://kafka:9092"}, "HOST:PORT"),
        ({"security": {"protocol": "SASL_SSL"}}, "sasl.username"),
        ({"sasl": {"username": "ada"}}, "security.protocol"),
        ({"security": {"protocol": "SSL"}, "ssl": {"ca": {"location": __file__}}}, "PEM"),
    ],
)
def test_settings_that_cannot_connect_are_refused_before_trying(settings, words):
    with pytest.raises(TamisError, match=words):
        connection(KafkaSettings(**settings))
