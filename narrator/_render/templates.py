"""Loading the templates in `templates/report`."""

from base64 import b64encode
from contextlib import suppress
from hashlib import sha256
from importlib.resources import files
from typing import Any

import jinja2
from jinja2.bccache import Bucket
from markupsafe import Markup


def read_template(name: str) -> str:
    return (files("narrator.templates") / "report" / name).read_text(encoding="utf-8")


def style_sheet(rules: str) -> tuple[Markup, str]:
    """The house style with a page's own `rules`, and the hash that the page's policy names."""
    css = read_template("base.css") + rules
    return Markup(css), b64encode(sha256(css.encode()).digest()).decode()


def template_environment(**options: Any) -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FunctionLoader(read_template),
        bytecode_cache=_cache(),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # folding constants takes longer than it saves
        **options,
    )


class _OptionalCache(jinja2.FileSystemBytecodeCache):
    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):  # a full temporary folder must not cost the report
            super().dump_bytecode(bucket)


def _cache() -> jinja2.BytecodeCache | None:
    """Compiling is a sixth of a short report's time. Nothing of a session is in this cache."""
    try:
        return _OptionalCache(pattern=f"dsh-trace-narrator-{jinja2.__version__}-%s.cache")
    except (OSError, RuntimeError):
        return None
