"""HTTP with httpx, bounded in size, and with errors that quote nothing."""

import os
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from typing import TYPE_CHECKING, Literal
from urllib.parse import urlsplit

from narrator._errors import NetworkError

if TYPE_CHECKING:
    import httpx

_DEFAULT_PORTS = {"http": 80, "https": 443}
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")

Trouble = Literal[
    "address",
    "blocked",
    "broken",
    "certificates",
    "connect",
    "encoded",
    "proxy",
    "silent",
    "tls",
    "token",
    "too-big",
]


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
    method: str,
    url: str,
    *,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    silence: float | None = None,
) -> AsyncIterator["httpx.Response"]:
    """Follows no redirect, and gives up after `silence` seconds without a byte.

    The caller sets the deadline: httpx has none for a whole exchange.
    """
    # A small compressed body can be a huge one.
    headers = {"Accept-Encoding": "identity", **(headers or {})}
    async with _client() as client:
        try:
            sent = client.build_request(method, url, headers=headers, content=body, timeout=silence)
            response = await client.send(sent, stream=True)
        except Exception as error:  # httpx lets those of ssl, socksio and anyio through
            raise NetworkError(_trouble(error, url)) from None
        async with aclosing(response):
            yield response


async def post(url: str, json: str, token: str | None) -> int:
    """Send JSON text, and give the status of the answer."""
    headers = {"Content-Type": "application/json", **(bearer(token) if token else {})}
    async with request("POST", url, headers=headers, body=json.encode()) as response:
        return response.status_code


def _trouble(error: Exception, url: str) -> Trouble:
    import httpx

    if isinstance(error, httpx.InvalidURL | UnicodeError):
        return "address"
    if "SSL" in str(error):
        return "tls"
    if isinstance(error, httpx.ReadTimeout | httpx.WriteTimeout):
        return "silent"
    if _is_proxied(url):
        return "proxy"
    return "connect" if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) else "broken"


def _is_proxied(url: str) -> bool:
    from urllib.request import getproxies, proxy_bypass

    parts = urlsplit(url)
    if {parts.hostname, f"[{parts.hostname}]"} & set(_LOOPBACK):
        return False
    return bool(getproxies().keys() & {parts.scheme, "all"}) and not proxy_bypass(parts.netloc)


async def chunks(response: "httpx.Response", limit: int) -> AsyncIterator[bytes]:
    import httpx

    if response.headers.get("content-encoding", "").lower() not in ("", "identity"):
        raise NetworkError("encoded")
    try:
        async for chunk in response.aiter_raw():
            limit -= len(chunk)
            if limit < 0:
                raise NetworkError("too-big")
            yield chunk
    except (httpx.HTTPError, OSError) as error:
        raise NetworkError("silent" if isinstance(error, httpx.ReadTimeout) else "broken") from None


async def whole_body(response: "httpx.Response", limit: int) -> bytes:
    return b"".join([chunk async for chunk in chunks(response, limit)])


def _client() -> "httpx.AsyncClient":
    import httpx

    for name in {"NO_PROXY", "no_proxy"} & os.environ.keys():
        # dsh's own shell has this entry whenever a proxy is set, and httpx cannot read it.
        os.environ[name] = os.environ[name].replace("[::1]", "::1")
    direct = dict.fromkeys(f"all://{host}" for host in _LOOPBACK)
    try:
        return httpx.AsyncClient(mounts=direct)
    except (ValueError, httpx.InvalidURL):
        raise NetworkError("proxy") from None
    except OSError:
        raise NetworkError("certificates") from None
