"""Which server a terminal asks, and which key may go there."""

import os
import re
from pathlib import Path

from dsh_bridge import ModelError
from dsh_bridge.home import UnreadableFile, saved_credential, saved_setting
from narrator import ChatModel, origin

_DEEPSEEK = "https://api.deepseek.com"
_DEEPSEEK_KEY = "DEEPSEEK_API_KEY"
_DEEPSEEK_MODEL = "deepseek-flash"  # dsh's own default


def default_model(last_used: str, agent: str, base_url: str | None) -> str:
    """The session's own, unless the server is DeepSeek's and the model is another vendor's.

    `$DEEPSEEK_BASE_URL` may be a gateway with models of any name, which a dsh session has used.
    """
    server = origin(base_url or _default_url())
    is_deepseek = server == _DEEPSEEK or (agent != "dsh" and server == origin(_default_url()))
    if is_deepseek and not last_used.lower().startswith("deepseek"):
        return _DEEPSEEK_MODEL
    return last_used


def connect(model: str, base_url: str | None, key_variable: str | None, home: Path) -> ChatModel:
    default_url = _default_url()
    url = base_url or default_url
    if not origin(url):
        raise ModelError("BAD_ADDRESS")
    at_default = origin(url) == origin(default_url)
    key = os.environ.get(key_variable or (_DEEPSEEK_KEY if at_default else ""), "").strip()
    if not key and key_variable:
        # Its name is not repeated: it could be the key itself, typed in the wrong place.
        raise ModelError("NO_KEY_VARIABLE")
    if at_default:
        key = key or _saved_key(home, url)
        model = re.sub(r"^deepseek(?:-official)?/", "", model)  # dsh's name for the provider
    if not key and origin(url) == _DEEPSEEK:
        raise ModelError("NO_KEY")
    if not model:
        raise ModelError("NO_MODEL")
    # dsh's address is that of DeepSeek's Messages API, and chat completions are beside it.
    # Elsewhere, `/anthropic/v1` can be a gateway's route that has them itself.
    messages_root = r"/anthropic(?:/v1)?" if at_default else r"/anthropic"
    return ChatModel(re.sub(rf"(?<!/){messages_root}/*(?=\?|$)", "", url), model, key)


def _default_url() -> str:
    return os.environ.get("DEEPSEEK_BASE_URL", "").strip() or _DEEPSEEK


def _saved_key(home: Path, url: str) -> str:
    """dsh sends it to the same default address, unless its own settings name another."""
    try:
        key = saved_credential(home, _DEEPSEEK_KEY) or ""
        addresses = saved_setting(home, "llm-deepseek", "baseURL") if key else []
    except UnreadableFile as error:
        raise ModelError("SAVED_KEY_UNREADABLE", error.path.name) from None
    if any(origin(address) != origin(url) for address in addresses):
        return ""
    return key.strip()
