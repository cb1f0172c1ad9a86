import json

import pytest

from narrator._app.flags import SETTINGS
from tests.support.https_server import Response
from tests.support.sessions import EXAMPLE


def upload(cli, url, *flags):
    return cli.report(EXAMPLE, "--no-llm", "--yes", "--upload", url, *flags)


def test_the_report_and_its_audit_line_are_posted(cli, https, monkeypatch):
    monkeypatch.setenv("REPORT_TOKEN", "let-me-in\n")
    run = upload(cli, f"{https.url}/reports?team=7", "--auth-env", "REPORT_TOKEN")
    (received,) = https.received
    assert (run.code, received.path) == (0, "/reports?team=7")
    assert received.headers["authorization"] == "Bearer let-me-in"
    assert json.loads(received.body) == {"version": 1, "report": run.json, "audit": cli.audit()[0]}
    assert cli.audit()[0]["sent"]


def test_an_upload_needs_consent_even_without_a_model(cli, https):
    assert cli.report(EXAMPLE, "--no-llm", "--upload", https.url).code == 4
    assert https.received == []


@pytest.mark.parametrize(
    ("response", "says"),
    [
        (Response(status=500), "HTTP 500"),
        (Response(status=307, headers={"location": "/elsewhere"}), "redirects are not followed"),
        (Response(drip="headers"), "no answer within 2 s"),
    ],
)
def test_a_failed_upload_is_exit_8_and_the_report_stays(cli, https, monkeypatch, response, says):
    monkeypatch.setitem(
        SETTINGS["properties"]["upload"]["properties"]["timeoutMs"], "default", 2000
    )
    https.response = response
    run = upload(cli, f"{https.url}/hook/private-path")
    assert (run.code, run.json["version"], len(https.received)) == (8, 1, 1)
    assert says in run.err
    assert "private-path" not in run.err


def test_an_answer_that_never_ends_is_not_waited_for(cli, https):
    https.response = Response(drip="body")
    assert upload(cli, https.url).code == 0


def test_an_untrusted_certificate_gets_nothing(cli, https, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    run = upload(cli, https.url)
    assert (run.code, https.received) == (8, [])
    assert "certificate" in run.err


def test_a_missing_token_is_named_and_nothing_is_posted(cli, https):
    run = upload(cli, https.url, "--auth-env", "NO_SUCH_TOKEN")
    assert (run.code, https.received) == (8, [])
    assert "NO_SUCH_TOKEN" in run.err
