"""Reading a growing session on from where the last reading ended."""

import anyio
import pytest

from dsh_bridge import SessionCache
from dsh_bridge._services.channel import Channel
from dsh_bridge._services.sessions import Sessions
from testbed.logs import Log


class Logs:
    """dsh's side of the wire. It notes what is asked for, and sends it in pages of 5."""

    def __init__(self, root):
        self.root, self.opened, self.sent, self._cursors = root, [], 0, []

    async def request(self, method, **params):
        await anyio.lowlevel.checkpoint()
        logs = {log.id: log for log in (self.root, *self.root.descendants())}
        if method == "sessions/revisions":
            return [{**log.header, "revision": f"@{len(log.events)}"} for log in logs.values()]
        if method == "sessions/open":
            log = logs[params["sessionId"]]
            self.opened.append(log.id)
            self._cursors.append(log.events[params["start"] :])
            return {"header": log.header, "cursor": len(self._cursors) - 1}
        left = self._cursors[params["cursor"]]
        page, left[:] = left[:5], left[5:]
        self.sent += len(page)
        return {"items": page, "done": not left}


@pytest.fixture
def log():
    log = Log()
    log.prompt("Fix the cart.")
    log.shell("pytest", "1 failed in 0.1s", exit_code=1)
    log.reply("It fails.")
    return log


@pytest.fixture
def logs(log):
    return Logs(log)


@pytest.fixture
def sessions(logs, log, tmp_path):
    return Sessions(Channel(logs, 1, log.id, ""), tmp_path)


async def test_only_new_events_are_read_and_an_idle_subagent_is_not_opened(log, logs, sessions):
    cache = SessionCache()
    log.prompt("Get help.")
    idle, busy = log.subagent("Idle"), log.subagent("Busy")
    idle.prompt("Look.")
    call = log.call("bash", {"command": "pytest"})
    for _ in range(2):
        assert await sessions.read(cache=cache) == log.session()

    logs.opened, logs.sent, before = [], 0, len(log.events)
    log.result(call, "1 passed in 0.1s")
    busy.prompt("Look too.")
    assert await sessions.read(cache=cache) == log.session()
    assert logs.opened == [log.id, busy.id]
    assert logs.sent == 1 + len(log.events) - before + len(busy.events)  # and the last one read


@pytest.mark.parametrize("turns", [1, 5])
async def test_a_log_that_was_replaced_is_read_from_its_start(logs, sessions, turns):
    cache = SessionCache()
    await sessions.read(cache=cache)
    logs.root = Log()
    for _ in range(turns):
        logs.root.prompt("Something else.")
    assert await sessions.read(cache=cache) == logs.root.session()


async def test_two_readings_at_once_take_each_event_once(log, sessions):
    cache, found = SessionCache(), []

    async def read():
        found.append(await sessions.read(cache=cache))

    await sessions.read(cache=cache)
    for _ in range(5):
        log.prompt("More.")
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(read)
        tasks.start_soon(read)
    assert found == [log.session()] * 2


async def test_the_session_that_was_read_longest_ago_is_dropped(log, logs, sessions):
    cache, other = SessionCache(most=1), Log("session-other")
    log.children.append(other)
    await sessions.read(cache=cache)
    await sessions.read(other.id, cache=cache)
    logs.sent = 0
    await sessions.read(cache=cache)
    assert logs.sent == len(log.events)
