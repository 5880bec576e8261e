import pytest

from tamis.errors import TamisError
from tamis.web.access import guard
from tests.web.harness import TOKEN, serving

READS_AND_WRITES = [("/records/p1", None), ("/api/overview", None), ("/check", {"city": "x"}), ("/api/apply", {})]


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example"])
def test_any_address_but_loopback_is_refused_without_a_token(host):
    with pytest.raises(TamisError, match="TAMIS_REVIEW_TOKEN"):
        guard(host, None)


@pytest.mark.parametrize("token", ["short", "sixteen or more with spaces", "ü" * 16])
def test_a_weak_or_unsendable_token_is_refused_and_not_quoted(token):
    with pytest.raises(TamisError, match="16 or more") as refusal:
        guard("127.0.0.1", token)
    assert token not in str(refusal.value)


@pytest.mark.parametrize("authority", ["localhost", "LOCALHOST:8080", "127.0.0.1:8080", "[::1]:8080"])
def test_loopback_needs_no_login(reader, authority):
    assert reader.send("/check", {"city": "x"}, {"Host": authority, "Origin": f"http://{authority}"})[0] == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "shop.example"},
        {"Host": "localhost.example:8080"},
        {"Host": "127.0.0.1.example"},
        {"Origin": "https://shop.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_can_neither_read_nor_post(reader, headers):
    for path, body in READS_AND_WRITES:
        status, answer, _ = reader.send(path, body, headers)
        assert (status, list(answer)) == (403, ["error"])


def test_another_site_may_link_to_the_page_but_not_frame_it(reader):
    status, _, headers = reader.send("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert status == 200
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]


def test_with_a_token_only_the_empty_page_is_served_without_it(shared_backend):
    with serving(shared_backend, host="0.0.0.0", token=TOKEN) as client:
        assert client.send("/")[0] == client.send("/static/main.js")[0] == 200
        for path, body in READS_AND_WRITES:
            for wrong in ("", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer é"):
                assert client.send(path, body, {"Authorization": wrong})[0] == 401
        assert client.send("/records/p1", headers={"Authorization": f"Bearer {TOKEN}", "Host": "crm.example"})[0] == 200
