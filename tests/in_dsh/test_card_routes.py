"""The routes behind a command's card, and what is stored for them."""

import json
import os
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest

from testbed.model_server import Reply
from tests.support.https_server import Response


def call(dsh, route, auth=True, **query):
    method = "POST" if route == "cancel" else "GET"
    return dsh.http(method, f"/api/dsh-trace-narrator/{route}?{urlencode(query)}", auth=auth)


def answer(dsh, route, **query):
    return json.loads(call(dsh, route, **query)[2])


def run(dsh, session, flags="--no-llm"):
    dsh.command(session, f"/trace-narrate {flags}")
    return answer(dsh, "latest", session=session)["commandId"]


def card_folder(dsh):
    return dsh.home / "dsh-bridge" / "cards" / "dsh-trace-narrator"


def test_every_route_is_behind_the_login(dsh, session):
    command = run(dsh, session)
    for route in ("card", "latest", "cancel", "download"):
        assert call(dsh, route, id=command, session=session)[0] == 200
        assert call(dsh, route, auth=False, id=command, session=session)[0] == 401


def test_the_report_is_served_as_an_attachment(dsh, session):
    command = run(dsh, session, '--no-llm --output "报告 (1)"')
    report = dsh.workspace / answer(dsh, "card", id=command)["path"]
    _, headers, body = call(dsh, "download", id=command)
    assert body == report.read_bytes()
    assert (headers.get_content_disposition(), headers.get_filename()) == (
        "attachment",
        report.name,
    )
    assert headers["content-type"] == "application/octet-stream"


@pytest.mark.parametrize("change", ["same size", "longer", "deleted"])
def test_a_file_that_is_no_longer_the_one_written_is_not_served(dsh, session, change):
    command = run(dsh, session)
    report = dsh.workspace / answer(dsh, "card", id=command)["path"]
    if change == "deleted":
        report.unlink()
    else:
        report.write_bytes(b"x" * (report.stat().st_size + (9 if change == "longer" else 0)))
    assert call(dsh, "download", id=command)[0] == 410


def test_only_a_command_that_wrote_a_file_has_a_download(dsh, session):
    path = answer(dsh, "card", id=run(dsh, session))["path"]
    for command in (run(dsh, session, "--help"), "cmd-unknown", path, ""):
        assert call(dsh, "download", id=command)[0] == 404


def test_cancel_hangs_up_on_the_model(dsh, llm, session):
    def respond(request):
        command = answer(dsh, "latest", session=session)["commandId"]
        pool.submit(call, dsh, "cancel", id=command)
        return Reply(endless=True)

    llm.respond = respond
    with ThreadPoolExecutor(1) as pool:
        command = run(dsh, session, "--yes")
    assert llm.seen("plugin")[0].hung_up.wait(30)
    assert answer(dsh, "card", id=command) == {"phase": "cancelled"}


def test_stored_cards_are_private_and_only_the_newest_are_kept(dsh, session):
    run(dsh, session)
    real = set(card_folder(dsh).iterdir())
    for number in range(520):
        (old := card_folder(dsh) / f"{number}.json").touch()
        os.utime(old, (number, number))
    run(dsh, session)
    kept = set(card_folder(dsh).iterdir())
    assert len(kept) == 500
    assert real < kept
    if os.name == "posix":
        assert {stat.S_IMODE(card.stat().st_mode) for card in real} == {0o600}


def test_a_cancelled_upload_is_said_to_have_begun(dsh, https, session):
    https.response = Response(drip="headers")
    line = f"/trace-narrate --no-llm --yes --upload {https.url}/in"
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(dsh.command, session, line)
        while not https.received and not reply.done():
            time.sleep(0.02)
        call(dsh, "cancel", id=answer(dsh, "latest", session=session)["commandId"])
    cancelled, upload, report, mark = reply.result()["text"].splitlines()
    assert (cancelled, mark) == ("Cancelled.", "[exit 4]")
    assert "had begun, so the report may have arrived" in upload
    assert report.startswith("Report written")


def test_a_setting_is_checked_behind_the_login(dsh, tmp_path):
    route = "/api/dsh-trace-narrator/check?id=trace-narrator/setting/schema"
    (tmp_path / "list.json").write_text("[]")
    body = {"value": str(tmp_path / "list.json"), "language": "en"}
    assert "must be of type object" in json.loads(dsh.http("POST", route, body)[2])["value"]
    assert dsh.http("POST", route, body, auth=False)[0] == 401
