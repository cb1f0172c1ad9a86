"""HTTP with httpx, bounded in size, and with errors that quote nothing."""

import os
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from narrator._exits import Reason

if TYPE_CHECKING:
    import httpx

_DEFAULT_PORTS = {"http": 80, "https": 443}
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


class NetworkError(Exception):
    """httpx's own messages can quote a header or an address, so only the kind is kept."""

    def __init__(self, kind: str) -> None:
        super().__init__(kind)
        self.reason = Reason(f"network.{kind}")


def origin(url: str) -> str:
    """`scheme://host[:port]`, or nothing unless `url` is an HTTP address without a password."""
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return ""
    host = parts.hostname or ""
    if parts.scheme not in _DEFAULT_PORTS or "@" in parts.netloc or re.search(r"\s", url):
        return ""
    if not re.fullmatch(r"[\w.:-]+", host):
        return ""
    host = f"[{host}]" if ":" in host else host
    suffix = "" if port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{port}"
    return f"{parts.scheme}://{host}{suffix}"


def bearer(token: str) -> dict[str, str]:
    token = token.strip()  # a token read from a file often ends in a newline
    if not re.fullmatch(r"[!-~]+", token):
        raise NetworkError("token")
    return {"Authorization": f"Bearer {token}"}


@asynccontextmanager
async def request(
    method: str, url: str, *, headers: Mapping[str, str] | None = None, body: bytes | None = None
) -> AsyncIterator["httpx.Response"]:
    """Follows no redirect. The caller sets the deadline: httpx has none for a whole exchange."""
    import httpx

    # A small compressed body can be a huge one.
    headers = {"Accept-Encoding": "identity", **(headers or {})}
    try:
        async with (
            _client() as client,
            client.stream(method, url, headers=headers, content=body) as response,
        ):
            yield response
    except (httpx.InvalidURL, UnicodeError):
        raise NetworkError("address") from None
    except httpx.ProxyError:
        raise NetworkError("proxy") from None
    except httpx.ConnectError as error:
        raise NetworkError("tls" if "SSL" in str(error) else "connect") from None
    except httpx.HTTPError:
        raise NetworkError("broken") from None


async def chunks(response: "httpx.Response", limit: int) -> AsyncIterator[bytes]:
    if response.headers.get("content-encoding", "identity") != "identity":
        raise NetworkError("encoded")
    async for chunk in response.aiter_raw():
        limit -= len(chunk)
        if limit < 0:
            raise NetworkError("too-big")
        yield chunk


async def whole_body(response: "httpx.Response", limit: int) -> bytes:
    return b"".join([chunk async for chunk in chunks(response, limit)])


def _client() -> "httpx.AsyncClient":
    import httpx

    for name in {"NO_PROXY", "no_proxy"} & os.environ.keys():
        # dsh's own shell has this entry whenever a proxy is set, and httpx cannot read it.
        os.environ[name] = os.environ[name].replace("[::1]", "::1")
    direct = dict.fromkeys(f"all://{host}" for host in _LOOPBACK)
    try:
        return httpx.AsyncClient(timeout=None, mounts=direct)
    except (ValueError, httpx.InvalidURL):
        raise NetworkError("proxy") from None
    except OSError:
        raise NetworkError("certificates") from None
