"""A bundle's browser half, as the one plain script that dsh loads.

Its sources in `_runtime/client` are ES modules, so that editors and eslint can follow them. They
keep to what this joins: `import { names } from`, a default import of data, and `export` before a
declaration.
"""

import json
import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

_SOURCES = files("dsh_bridge._runtime") / "client"
_IMPORT = re.compile(r"^import (\w+|\{[^}]*\}) from '([^']+)'$", re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function|const|class) (\w+))", re.MULTILINE)

# A throw from here would leave dsh's whole page at its boot error.
_SCRIPT = """\
window.__ModuleLoader__.load({{
id: {package},
factory(require) {{
try {{
const modules = {{}}

{modules}
return modules['./main.js']
}} catch (error) {{
console.error({package}, error)
return {{ apply() {{}} }}
}}
}},
}})
"""


def client_script(package: str, rows: Sequence[Mapping[str, Any]]) -> str:
    shown = [{key: row[key] for key in ("name", "title", "commands", "settings")} for row in rows]
    hooks = [
        {**hook, "plugin": row["title"]}
        for row in rows
        for hook in row["hooks"]
        if hook["kind"] != "tool"
    ]
    # Only `bundle.json` is not a file: it is what this bundle declares.
    modules = {"./bundle.json": _literal({"package": package, "rows": shown, "hooks": hooks})}
    _add("./main.js", modules)
    joined = "\n".join(f"modules['{name}'] = {code}\n" for name, code in modules.items())
    return _SCRIPT.format(package=_literal(package), modules=joined)


def _add(name: str, modules: dict[str, str]) -> None:
    """Add the module as an expression, after all that it imports."""
    if name in modules:
        return
    source = (_SOURCES / name.removeprefix("./")).read_text(encoding="utf-8")
    if not name.endswith(".js"):
        modules[name] = _literal(json.loads(source) if name.endswith(".json") else source)
        return

    def link(found: re.Match[str]) -> str:
        names, origin = found.groups()
        if not origin.startswith("./"):
            return f"const {names} = require('{origin}')"
        _add(origin, modules)
        return f"const {names} = modules['{origin}']"

    exported = ", ".join(declared for _, declared in _EXPORT.findall(source))
    body = _EXPORT.sub(r"\1", _IMPORT.sub(link, source))
    modules[name] = f"(() => {{\n{body}\nreturn {{ {exported} }}\n}})()"


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
