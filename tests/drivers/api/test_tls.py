import ssl

import pytest
import trustme

from tests.support.api_calls import ANSWER, ask
from tests.support.model_server import ModelServer


@pytest.fixture
def authority(tmp_path, monkeypatch):
    """The only one that this process trusts."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    return authority


def serving(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)
    return ModelServer(reply=lambda prompt: ANSWER, tls=context)


def test_a_trusted_server_answers(authority, wire):
    with serving(authority.issue_cert("127.0.0.1")) as server:
        reply = ask(server.seat(wire))
    assert (reply.fault, reply.text) == (None, ANSWER)


@pytest.mark.parametrize("flaw", ["unknown authority", "other host"])
def test_an_untrusted_server_is_sent_nothing(authority, wire, flaw):
    issuer, host = (authority, "127.0.0.2") if flaw == "other host" else (trustme.CA(), "127.0.0.1")
    with serving(issuer.issue_cert(host)) as server:
        fault = ask(server.seat(wire)).fault
    assert (fault.reason, server.requests) == ("unreachable", [])
    assert "CERTIFICATE_VERIFY_FAILED" in fault.message
