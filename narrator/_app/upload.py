"""Posting a report to the user's own server."""

import json
from dataclasses import dataclass

import anyio

import narrator
from narrator import Digest, NetworkError, Report, origin, post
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


def upload_body(document: Report | Digest, audit: AuditLine) -> str:
    """A digest has a key of its own, so that no server takes it for a report."""
    if isinstance(document, Digest):
        content = {"digest": json.loads(narrator.render_digest(document, "json"))}
    else:
        content = {"report": json.loads(narrator.render(document, "json"))}
    return json.dumps({"version": 1, **content, "audit": audit.document()}, ensure_ascii=False)


async def upload(
    document: Report | Digest, audit: AuditLine, destination: Destination, token: str | None
) -> None:
    if destination.token_variable and not token:
        raise UploadFailed("upload.no-token", name=destination.token_variable)
    body = upload_body(document, audit)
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
