"""Use an old release in real dsh, and keep what it stores. See README.md."""

import json
import shutil
import subprocess
import sys
import tempfile

from testbed.dsh import Dsh, dsh_executable
from testbed.memory import ids_in, is_compaction
from testbed.model_server import MockLlm, Reply
from tests.companions.side.support import ASKED_TO_SUMMARISE, Main, latest
from tests.upgrade.homes import PASSWORD, folder_for, pack

SETTINGS = {
    "trace-narrator": {
        "lang": "ja",
        "schema": "retro",
        "format": "json",
        "outputDir": "reports",
        "tokenBudget": 3000,
        "hideTerms": ["Bluefin", "蓝鳍"],
        "keepTerms": ["help@shop.example"],
        "audit.keep": 5,
    },
    "trace-compass": {"lang": "en", "tool": True, "prices.currency": "CHF", "prices.input": 2},
    "trace-payload": {"lang": "zh-CN", "format": "json", "hideTerms": ["Marlin"]},
    "trace-side": {"lang": "en"},
    "trace-memory": {"enabled": True, "lang": "en", "tool": True},
}
SCHEMA = {
    "type": "object",
    "properties": {"went_well": {"type": "string", "title": "Went well"}},
    "required": ["went_well"],
}
PROMPTS = [
    "Bluefin (蓝鳍) replaces Marlin. Tell help@shop.example and sales@shop.example.",
    f"The staging database has DB_PASSWORD={PASSWORD}",
    "购物车的总价不对。",
    "The walrus plan is off.",
    # Too much for one request, so that notes on the parts are cached.
    *(f"Check shelf {shelf}: " + "1, 2, 3, 4, 5; " * 100 for shelf in "ABCD"),
]


def respond(request):
    if is_compaction(request):
        return Reply("So far: four shelves were checked.")
    if request.kind == "plugin":
        wants_summary = "went_well" in request.text
        return Reply(json.dumps({"went_well": "The shelves."}) if wants_summary else "An old note.")
    return Reply("The answer is 42." if ASKED_TO_SUMMARISE in latest(request) else "Noted.")


def use(host):
    """Returns the ids of what it made, and what the release showed of it."""

    def get(route):
        return json.loads(host.http("GET", f"/api/dsh-trace-narrator/{route}")[2])

    def card_of(line):
        main.run(line)
        command = get(f"latest?session={main.id}")["commandId"]
        return command, get(f"card?id={command}")

    for row, values in SETTINGS.items():
        host.change_settings(row, values)
    (host.home / "schemas").mkdir()
    (host.home / "schemas" / "retro.json").write_text(json.dumps(SCHEMA))

    main = Main(host, first_turn="")
    for prompt in PROMPTS:
        host.turn(main.id, prompt)
    # A card serves its file only byte for byte, so the report may hold no path to be filled in.
    lines = [f"/trace-narrate --yes --hide {host.root}", "/compass"]
    cards = dict(map(card_of, lines))
    main.run("/compact")

    main.open("A closed detour.")
    main.run("/side close")
    main.open("A finished detour.")
    main.run("/side back")
    unbegun = Main(host, first_turn="")  # a note waits for a session's first turn
    unbegun.open("A waiting detour.")
    unbegun.run("/side back")

    (forgotten,) = ids_in(main.run("/memory recall walrus"))
    main.run(f"/memory forget {forgotten}")
    main.run("/memory export memory.jsonl")
    return {"main": main.id, "unbegun": unbegun.id, "forgotten": forgotten, "cards": cards}


def record(old_narrator):
    with tempfile.TemporaryDirectory() as root, MockLlm() as model:
        model.respond = respond
        host = Dsh(dsh_executable(), root, model.url)
        host.cli("--profile", "web", "--dump-config")
        subprocess.run([old_narrator, "install"], env=host.env, cwd=host.cwd, check=True)
        with host:
            seen = use(host)
        shutil.rmtree(folder_for(host), ignore_errors=True)
        pack(host)
        text = json.dumps(seen, ensure_ascii=False, indent=2).replace(str(host.root), "{{root}}")
        (folder_for(host) / "seen.json").write_text(f"{text}\n", encoding="utf-8")


if __name__ == "__main__":
    record(*sys.argv[1:])
