"""Posting a report to the user's own server."""

import json
from dataclasses import dataclass

import anyio

from narrator import NetworkError, Report, origin, post, render
from narrator._app.audit import AuditLine
from narrator._app.exits import UploadFailed


@dataclass(frozen=True)
class Destination:
    url: str
    token_variable: str  # empty if no token may go there
    timeout: float

    @property
    def origin(self) -> str:
        """All that is ever shown: a path or a query can be a secret."""
        return origin(self.url)


def upload_body(report: Report, audit: AuditLine) -> str:
    document = json.loads(render(report, "json"))
    envelope = {"version": 1, "report": document, "audit": audit.document()}
    return json.dumps(envelope, ensure_ascii=False)


async def upload(
    report: Report, audit: AuditLine, destination: Destination, token: str | None
) -> None:
    if destination.token_variable and not token:
        raise UploadFailed("upload.no-token", name=destination.token_variable)
    body = upload_body(report, audit)
    try:
        with anyio.fail_after(destination.timeout):
            status = await post(destination.url, body, token)
    except TimeoutError:
        raise UploadFailed("upload.timeout", seconds=f"{destination.timeout:g}") from None
    except NetworkError as error:
        raise UploadFailed("upload.failed", reason=error) from None
    if not 200 <= status < 300:
        key = "upload.redirect" if 300 <= status < 400 else "upload.refused"
        raise UploadFailed(key, status=status)
