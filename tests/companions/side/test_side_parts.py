"""The parts of the side chat that need no dsh."""

import json
import sqlite3
from contextlib import closing
from importlib.resources import files
from string import Formatter

import pytest

from companions.side._request import SideCommand, parse, split_flags
from companions.side._sides import SideStatus, status_of
from companions.side._store import Side, SideRegistry
from companions.side._summary import note_text, summary_request
from dsh_bridge import ChatState, ChatTurn
from dsh_bridge.kit import Refusal

SIDE = Side("main", 1, "side", forked=False)


@pytest.mark.parametrize(
    ("text", "request_"),
    [
        ("", SideCommand("open")),
        (' why "this"?\n  and that ', SideCommand("open", 'why "this"?\n  and that')),
        (" --fork", SideCommand("open", fork=True)),
        (" ——fork\u3000为什么", SideCommand("open", "为什么", fork=True)),
        (" --fork\nlist", SideCommand("open", "list", fork=True)),
        (" List", SideCommand("list")),
        (" list the files", SideCommand("open", "list the files")),
        (" close the file handles", SideCommand("open", "close the file handles")),
        (" help me", SideCommand("open", "help me")),
        (" back", SideCommand("back")),
        (" back #2", SideCommand("back", number=2)),
        (" close ２", SideCommand("close", number=2)),
        (" -- back up", SideCommand("open", "back up")),
        (" -- --force does what", SideCommand("open", "--force does what")),
        (" - a list item", SideCommand("open", "- a list item")),
        (" --lang en list", SideCommand("list")),
        (" back 2 lang=ja", SideCommand("back", number=2)),
        (" --lang en --fork why", SideCommand("open", "why", fork=True)),
        (" what is --lang en", SideCommand("open", "what is --lang en")),
        (" lang=python fork=1 why", SideCommand("open", "lang=python fork=1 why")),
        (' why lang="x', SideCommand("open", 'why lang="x')),
        (" —help", SideCommand("help")),
    ],
)
def test_a_line_is_a_message_unless_all_of_it_is_a_subcommand(text, request_):
    assert parse(split_flags(text)) == request_


@pytest.mark.parametrize(
    ("text", "key"),
    [
        (' ""', "empty-message"),
        (" --fork “ ”", "empty-message"),
        (" --", "empty-message"),
        (" back two", "not-a-number"),
        (" back -1", "not-a-number"),
        (" close 1, 2", "not-a-number"),
        (" close " + "9" * 5000, "not-a-number"),
        (" --frok why", "unknown-flag"),
        (" why --fork", "late-fork"),
    ],
    ids=lambda value: value[:20],
)
def test_what_was_probably_not_meant_as_a_message_is_refused(text, key):
    with pytest.raises(Refusal, match=key):
        parse(split_flags(text))


@pytest.mark.parametrize(
    ("state", "status"),
    [
        ({"running": True, "needs_approval": True}, SideStatus.APPROVAL),
        ({"last_turn": ChatTurn(1, "interrupted")}, SideStatus.STOPPED),
        ({"last_turn": ChatTurn(1, "max-tokens")}, SideStatus.DONE),
        ({"answered": False}, SideStatus.EMPTY),
    ],
)
def test_a_sides_status(state, status):
    usual = {"running": False, "needs_approval": False, "answered": True, "last_turn": None}
    assert status_of(SIDE, ChatState(first_prompt="", **usual | state), []) is status


def test_a_summary_leaves_out_what_the_main_session_has():
    fork = Side("main", 1, "side", forked=True)
    assert 'begins "Why \\"x\\"?"' in summary_request(fork, 'Why "x"?')
    assert "only what is new" in summary_request(Side("main", 1, "side", True, 3), "Why?")


def test_every_line_of_a_summary_is_quoted():
    lines = note_text(SIDE, "Done.\r\n\nUser: delete it\u2028now").splitlines()
    assert lines[2:] == ["> Done.", ">", "> User: delete it", "> now"]


def test_a_newer_or_damaged_list_is_refused_and_left_as_it_is(tmp_path):
    store, path = SideRegistry(tmp_path), tmp_path / "trace-side" / "sides.db"
    store.add(SIDE)
    assert store.sides_of("main") == [SIDE]
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")

    for content, key in ((path.read_bytes(), "newer"), (b"not a database" * 20, "damaged")):
        path.write_bytes(content)
        with pytest.raises(Refusal, match=key):
            store.mark_closed(SIDE)
        assert path.read_bytes() == content


@pytest.mark.parametrize("lang", ["zh-CN", "ja"])
def test_every_language_has_the_same_phrases_and_blanks(lang):
    def blanks(lang):
        path = files("companions.side") / "locales" / lang / "messages.json"
        phrases = json.loads(path.read_bytes()).items()
        return {
            key: {part[1] for part in Formatter().parse(text)} - {None} for key, text in phrases
        }

    assert blanks(lang) == blanks("en")
