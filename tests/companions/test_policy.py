"""Whose terms hold in a plugin. `/payload` has terms of its own, so it shows every case."""

import pytest

from companions.payload._plugin import plugin
from dsh_bridge import CommandError
from dsh_bridge.testing import FakeHost
from testbed.request_logs import RequestLog

WORDS = ["Orion", "Orion-docs", "Lyra", "Lyra-docs", "ada@acme.io", "help@acme.io"]


@pytest.fixture
def visible(tmp_path):
    async def visible(main, **own):
        log = RequestLog()
        log.prompt(" ".join(f"({word})" for word in WORDS))
        log.reply("Yes.")
        path, settings = log.write(tmp_path / "log.jsonl"), {"lang": "en", **own}
        host = FakeHost(plugin, log=path, home=tmp_path, settings=settings, main_settings=main)
        await host.run("/payload --format json")
        (text,) = host.files.values()
        return [word for word in WORDS if f"({word})" in text]

    return visible


async def test_a_plugins_terms_add_to_the_narrators(visible):
    assert await visible({"hideTerms": ["orion"]}) == ["Lyra", "Lyra-docs"]
    assert await visible({"hideTerms": ["orion"]}, hideTerms=["lyra"]) == []


async def test_what_a_row_keeps_holds_in_that_row_and_uncovers_no_term_of_anothers(visible):
    main = {"hideTerms": ["orion"], "keepTerms": ["ada@acme.io"]}
    keep = ["Orion-docs", "Lyra-docs", "help@acme.io"]
    assert await visible(main, hideTerms=["lyra"], keepTerms=keep) == keep[1:]


async def test_the_terms_of_a_disabled_narrator_hold_or_the_command_stops(visible, tmp_path):
    patch = tmp_path / "cordis.patch.yml"
    patch.write_text("- {id: trace-narrator, disabled: true, config: {hideTerms: [orion]}}")
    assert await visible(None) == ["Lyra", "Lyra-docs"]
    patch.write_text("- {id: trace-narrator, config: {hideTerms: [orion")
    with pytest.raises(CommandError, match="terms to hide that are saved in dsh cannot be read"):
        await visible(None)


async def test_a_key_saved_in_dsh_is_hidden_whatever_it_looks_like(visible, tmp_path):
    (tmp_path / ".credentials.yaml").write_text("refs: {ACME_KEY: Orion-docs}")
    assert await visible({}) == ["Orion", "Lyra", "Lyra-docs"]
