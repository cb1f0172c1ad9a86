"""Posting a report to the user's own server."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import anyio

from narrator import _http
from narrator._audit import AuditLine
from narrator._exits import Exit, Stop
from narrator._render import report_document
from narrator._report import Report


@dataclass(frozen=True)
class Destination:
    url: str
    token_variable: str  # empty if no token may go there
    timeout: float

    @property
    def origin(self) -> str:
        """All that is ever shown: a path or a query can be a secret."""
        return _http.origin(self.url)


async def upload(
    report: Report, audit: AuditLine, destination: Destination, token: str | None
) -> None:
    if destination.token_variable and not token:
        raise Stop(Exit.UPLOAD, "upload.no-token", name=destination.token_variable)
    envelope = {"version": 1, "report": report_document(report), "audit": audit.document()}
    try:
        with anyio.fail_after(destination.timeout):
            status = await _post(destination.url, envelope, token)
    except TimeoutError:
        raise Stop(Exit.UPLOAD, "upload.timeout", seconds=f"{destination.timeout:g}") from None
    except _http.NetworkError as error:
        raise Stop(Exit.UPLOAD, "upload.failed", reason=error.reason) from None
    if not 200 <= status < 300:
        key = "upload.redirect" if 300 <= status < 400 else "upload.refused"
        raise Stop(Exit.UPLOAD, key, status=status)


async def _post(url: str, envelope: Mapping[str, Any], token: str | None) -> int:
    headers = {"Content-Type": "application/json", **(_http.bearer(token) if token else {})}
    body = json.dumps(envelope, ensure_ascii=False).encode()
    async with _http.request("POST", url, headers=headers, body=body) as response:
        return response.status_code
