"""What only a session's steps give away, and what must stay though it is a password."""

import json
import random

import pytest

import narrator
from testbed.logs import Log
from testbed.redaction_cases import fill

WORD, HEX = fill("Xk9‹a7› ‹h32›", random.Random(0)).split()
PHRASE = "ripple lunar oyster fabric tunnel helmet crater nephew spoon violin marble cactus"


def working(prompt="Fix the totals", **header):
    log = Log(**header)
    log.prompt(prompt)
    return log


def shown(log, **options):
    """All that a report holds, and not only what a format prints."""
    report = narrator.prepare(log.session(), **options)
    return f"{report.trace.value} {report.title}"


def answered(question, answer):
    log = working()
    log.reply(question)
    log.prompt(answer)
    log.shell(f"./connect {answer}")
    return log


@pytest.mark.parametrize(
    ("question", "answer", "secret"),
    [
        ("What is the database password?", WORD, WORD),
        ("I cannot sign in. Please give me the admin password.", "marmalade", "marmalade"),
        ("Could you paste your API key?", f"sure, {HEX} should work", HEX),
        ("请提供数据库密码。", f"用 {WORD} 试试", WORD),
        ("パスワードを教えてください。", "482913", "482913"),
    ],
)
def test_the_answer_to_a_question_for_a_secret_is_hidden_everywhere(question, answer, secret):
    assert secret not in shown(answered(question, answer))


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What is the database password?", "continue"),
        ("What is the database password?", "look in config/database2.yml"),
        ("Should I hash the password with bcrypt or argon2id?", "argon2id"),
        ("Which password hash do you want?", "whirlpool"),
        ("The password is reset. Which branch is next?", "release2026"),
    ],
)
def test_any_other_answer_stays(question, answer):
    assert "REDACTED" not in shown(answered(question, answer))


def test_an_answer_is_hidden_when_its_question_is_left_out():
    assert WORD not in shown(answered("What is the password?", WORD), turns=[(2, 2)])


def test_of_several_answers_to_a_tool_only_the_secret_is_hidden():
    questions = {"host": "What is the host?", "pw": "What is its password?"}
    answers = {"host": "warehouse", "pw": "marmalade"}
    log = working()
    log.tool(
        "ask_user_question",
        {"questions": [{"id": key, "question": text} for key, text in questions.items()]},
        json.dumps(
            {"answers": [{"id": k, "selected": [], "custom": a} for k, a in answers.items()]}
        ),
    )
    text = shown(log)
    assert ("warehouse" in text, "marmalade" in text) == (True, False)


def test_what_is_typed_at_a_programs_prompt_is_hidden():
    log = working()
    log.shell("ssh db", "bob's password:")
    log.tool("terminal_write", {"text": f"{WORD}\n"})
    assert WORD not in shown(log)


@pytest.mark.parametrize(
    "step",
    [
        lambda log, value: log.create("secrets/db_password.txt", f"{value}\n"),
        lambda log, value: log.read("/run/secrets/smtp", value),
        lambda log, value: log.shell("cd app && cat .api_key", value),
        lambda log, value: log.shell(f"echo {value} > ~/.vault-token"),
    ],
    ids=["written", "read", "printed", "echoed"],
)
@pytest.mark.parametrize("value", [WORD, HEX, "marmalade"])
def test_a_file_that_is_named_for_a_secret_holds_one(step, value):
    log = working()
    step(log, value)
    assert value not in shown(log)


@pytest.mark.parametrize("path", ["src/token.py", "docs/password.md", "VERSION", "/etc/passwd"])
def test_other_files_do_not(path):
    log = working()
    log.read(path, HEX)
    assert HEX in shown(log)


@pytest.mark.parametrize(("path", "stays"), [("~/.ssh/id_rsa", False), ("logo.b64", True)])
def test_the_middle_of_a_key_is_known_by_its_file(path, stays):
    lines = fill("‹b70› ‹b70› ‹b70›", random.Random(1)).split()
    log = working()
    log.shell(f"sed -n 5,7p {path}", "\n".join(lines))
    text = shown(log)
    assert [line[20:40] in text for line in lines] == [stays] * 3


@pytest.mark.parametrize(
    "output",
    [
        f"MODE=PROD\0PASS={WORD}\0TERM=xterm\0",
        f"mysql\0-u\0bob\0-p{WORD}\0xterm\0",
        "\0".join(f"PASSWORD={WORD} xterm") + "\0",
    ],
    ids=["environ", "cmdline", "UTF-16"],
)
def test_fields_that_nul_parts_are_read_apart(output):
    log = working()
    log.shell("cat /proc/42/fields", output)
    text = shown(log)
    assert (WORD in text, "xterm" in text) == (False, True)


def test_a_recovery_phrase_needs_no_label_in_a_session():
    assert "oyster" not in shown(working(f"Why does this fail? {PHRASE}"))


def test_a_password_that_names_a_service_is_hidden_only_as_the_password():
    log = working("Start rabbitmq")
    log.read("compose.yml", "image: rabbitmq:3\nRABBITMQ_DEFAULT_PASS: rabbitmq")
    log.reply("The password is rabbitmq.")
    text = shown(log)
    assert [part in text for part in ("Start rabbitmq", "image: rabbitmq:3")] == [True, True]
    assert [part in text for part in ("PASS: rabbitmq", "is rabbitmq")] == [False, False]


def test_a_password_that_names_nothing_is_hidden_bare_too():
    log = working("Try zabbix")
    log.read(".env", "DB_PASSWORD=zabbix")
    assert "zabbix" not in shown(log)


@pytest.mark.parametrize("cwd", ["/srv/kv9-shop", "C:\\work\\kv9-shop"])
def test_the_projects_name_stays_though_it_is_a_password(cwd):
    log = working(cwd=cwd, title="Deploy kv9-shop")
    log.read(".env", "DB_PASSWORD=kv9-shop")
    text = shown(log)
    assert ("Deploy kv9-shop" in text, "=kv9-shop" in text) == (True, False)


@pytest.mark.parametrize(("level", "stays"), [("standard", True), ("strict", False)])
def test_a_person_a_machine_and_an_account_are_hidden_wherever_they_recur(level, stays):
    log = working()
    log.shell("git log -1", "commit 3f9c2d1\nAuthor: Teodora Varga <t@acme.io>")
    log.shell("hostname", "orchid7.lan")
    log.shell("git remote -v", "origin\tgit@github.com:tvarga/shop.git (fetch)")
    log.reply("Varga pushed from orchid7 as tvarga.")
    text = shown(log, redact=level)
    assert [word in text for word in ("Teodora", "Varga", "orchid7", "tvarga")] == [stays] * 4


def test_an_organisations_remote_and_a_surname_that_is_a_word_stay():
    log = working()
    log.shell("git log -1", "Author: Teodora Field <t@acme.io>")
    log.shell("git remote -v", "origin\tgit@github.com:pallets/flask.git (fetch)")
    log.reply("Field is imported.")
    text = shown(log)
    assert [part in text for part in ("Teodora", "pallets", "Field is")] == [False, True, True]


def test_the_fields_of_pasted_json_are_no_answer():
    log = working()
    log.reply("Which password does the server need?")
    log.prompt('"numLines":32, "uuid":"290a16f5"')
    assert "REDACTED" not in shown(log)
