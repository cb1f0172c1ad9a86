"""Fetching through dsh, which enforces the deployment's address policy."""

from dataclasses import dataclass

from dsh_bridge._services.channel import HostService


@dataclass(frozen=True)
class Page:
    url: str  # after redirects
    status: int
    text: str
    truncated: bool


class Web(HostService):
    async def fetch(self, url: str) -> Page:
        """GET a public address. Any other gives a `HostError` with `WEB_BLOCKED_URL`."""
        page = await self._channel.call("web/fetch", url=url)
        return Page(page["url"], page["statusCode"], page["body"]["content"], page["truncated"])
