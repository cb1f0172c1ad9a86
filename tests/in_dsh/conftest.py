import pytest

from testbed.model_server import Reply


@pytest.fixture
def session(dsh, llm):
    """A session with one finished turn."""
    session_id = dsh.new_session()
    llm.turns.append(Reply("Hello to you."))
    dsh.turn(session_id, "Say hello.")
    return session_id


@pytest.fixture
def settings(dsh):
    """Change the narrator's settings for one test."""
    changed = {}

    def change(values):
        changed.update(values)
        dsh.change_settings("trace-narrator", values)

    yield change
    dsh.change_settings("trace-narrator", {**dict.fromkeys(changed), "lang": "en"})
