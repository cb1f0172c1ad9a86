"""A row of the second bundle with one of each widget. It is off until a test turns it on."""

from html import escape

import anyio

from dsh_bridge import Action, Badge, CommandError, Invocation, Plugin

SWITCH = {"type": "boolean", "default": False}
STYLE = "@media (prefers-color-scheme: dark) { h1 { color: rgb(255, 200, 0) } }"

plugin = Plugin(
    "pantry",
    title={"en": "Pantry", "zh-CN": "储藏室"},
    description={"en": "Counts jars.", "zh-CN": "清点罐子。"},
    uses=["meter"],
    settings={
        "properties": {
            **dict.fromkeys(["enabled", "badge", "broken"], SWITCH),
            "unit": {"type": "string", "default": "jars"},
            "order": {
                "type": "object",
                "title": "Ordering",
                "x-i18n": {"zh-CN": {"title": "订货"}},
                "properties": {
                    "budget": {"type": "number", "title": "Budget", "minimum": 0, "default": 1.5},
                    "shops": {
                        "type": "array",
                        "title": "Shops",
                        "items": {"type": "string"},
                        "default": [],
                    },
                    "hours": {
                        "type": "object",
                        "title": "Hours",
                        "properties": {"opens": {"type": "integer", "default": 9}},
                    },
                },
            },
        },
    },
)


def check(call):
    if call.settings["broken"]:
        raise CommandError("The <b>door</b> is stuck.")


@plugin.command("stock", hint="SHELF")
async def stock(call: Invocation) -> None:
    await call.card.finish(
        "In stock",
        lines=[repr(call.settings["order"])],
        actions=[Action("Greet <b>Ada</b>", "/greet Ada"), Action("Vanish", "/vanish now")],
        panel="shelves" if call.text.strip() != "cellar" else "cellar",
        panel_parameters={"shelf": call.text.strip()},
    )


@plugin.badge(when="badge")
async def jars(call: Invocation) -> Badge:
    check(call)
    turns = (await call.meter.read()).turns
    text = f"{turns} {call.settings['unit']}"
    return Badge(text=text, tone="good", detail="One a <b>turn</b>.\nClick.", command="/greet jar")


@plugin.page(
    "shelves",
    title={"en": "Shelves", "zh-CN": "货架"},
    reply_action={"en": "Show the shelves", "zh-CN": "查看货架"},
)
async def shelves(call: Invocation, parameters: dict[str, str]) -> str:
    check(call)
    if parameters.get("shelf") == "endless":
        await anyio.sleep_forever()
    away = escape(parameters.get("shelf", ""))
    return f"""<!doctype html><html lang="en"><style>{STYLE}</style>
        <link rel="preconnect" href="{away}"><meta http-equiv="refresh" content="0; url={away}">
        <h1>{escape(" ".join(f"{key}={value}" for key, value in parameters.items()))}</h1>
        <a href="#jam">Jam</a> <a href="?shelf=top+%26+back#jam">Top</a>
        <a href="?shelf=endless">Endless</a> <a href="{away}">Away</a>
        <img src="{away}" alt=""><script>document.querySelector("h1").remove()</script>
        <div style="height: 300vh"></div>
        <details><summary>Sweet</summary><p id="jam">Plum jam</p></details>"""


@plugin.before_compaction()
async def barrier(call: Invocation, summary: str | None) -> None:
    check(call)
