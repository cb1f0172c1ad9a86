"""What a session changed, net, and what that means for its checks."""

# ruff: noqa: E501  (one case a line)
from dataclasses import replace

import pytest

import narrator
from dsh_bridge.session import ChangedPath, Edit, ToolCall, WorkspaceChange
from narrator._facts import establish_facts
from narrator._facts.model import Status
from tests.facts.support import WINDOWS, worked

SUITE = ("pytest", "12 passed in 0.3s")
CLEAN = ("git status -s", "")
SIGNS = {"created": "+", "modified": "~", "deleted": "-"}


def facts(*steps, **header):
    return establish_facts(worked(*steps, **header).session())


def changed(*steps, **header):
    files = sorted(facts(*steps, **header).files, key=lambda file: file.path)
    return " ".join(SIGNS[file.change] + file.path for file in files)


def create(path, text="x\n"):
    return lambda log: log.create(path, text)


def python(code):
    return f"python3 - <<'EOF'\n{code}\nEOF"


BASH = [
    ("cat > a.py <<'E'\nx > y\nE", "+a.py"),
    ("echo x >> .gitignore; printf y | tee -a b.py c.py", "~.gitignore +b.py +c.py"),
    ("cd src && sed -i -e s/a/b/ -e s/c/d/ a.py ../b.py", "~b.py ~src/a.py"),
    ("sed -i '' s/a/b/ a.py; sed -Ei.bak s/a/b/ b.py && rm b.py.bak; sed -n 1p c.py", "~a.py ~b.py"),
    ("perl -0pi -e 's/a/b/' a.rs; perl -Mstrict -e 'print 1' b.rs", "~a.rs"),
    ("for f in a b; do sed -i s/x/y/ $f.ts; done", "~a.ts ~b.ts"),
    ("jq .a=1 p.json > p.tmp && mv p.tmp p.json", "~p.json"),
    ("git mv old.py new.py; mv a.py lib/; cp b.py c.py", "-a.py +c.py +lib/a.py +new.py -old.py"),
    ("rm a.py; git rm -q b.cfg; git rm --cached c.py; rm -f stale.db", "-a.py -b.cfg"),
    ("npm i -D zod; cd api && cargo add serde", "~api/Cargo.toml ~package-lock.json ~package.json"),
    ("git apply <<'E'\n--- a/a.py\n+++ b/a.py\n@@\n--- /dev/null\n+++ b/b.py\nE", "~a.py +b.py"),
    ("rm -rf build node_modules .pytest_cache; echo x > dist/a.js; pytest > run.log", ""),
    ("echo x > /tmp/a.py; cd $(mktemp -d) && echo y > b.py", ""),
    ("mkdir try && echo x > try/a.py && rm -r try", ""),
    ("cp a.py /tmp/a.py; sed -i s/a/b/ a.py; cp /tmp/a.py a.py", ""),
    ("mv a.py a.py.off; ls; mv a.py.off a.py", ""),
    ("echo 'rm a.py > b.py'; ssh box 'echo x > c.py'; false && rm d.py; true", ""),
    (python("from pathlib import Path\np = Path('src') / 'a.py'\np.write_text(p.read_text() + 'x')"), "~src/a.py"),
    (python("for name in ['a', 'b']:\n    with open(f'gen/{name}.py', mode='w') as f: f.write('')"), "+gen/a.py +gen/b.py"),
    (python("def sub(p, a):\n    s = open(p).read()\n    open(p, 'w').write(s)\nsub('a.py', 1)\nsub('b.py', 2)"), "~a.py ~b.py"),
    (python("files = {'a.py': 'x', 'b.py': 'y'}\nfor p, t in files.items():\n    Path(p).write_text(t)"), "+a.py +b.py"),
    (python("import os, shutil\nos.remove('a.py')\nshutil.move('b.py', os.path.join('lib', 'c.py'))"), "-a.py -b.py +lib/c.py"),
    (python("# open('a.py', 'w')\nprint('''open('b.py', 'w')''', open('c.py').read())"), ""),
    ("""node -e "const fs=require('fs'),p='a.json';fs.writeFileSync(p,fs.readFileSync(p)+'')" """, "~a.json"),
]  # fmt: skip

POWERSHELL = [
    ("(Get-Content src\\a.js) -replace 'a','b' | Set-Content src\\a.js", "~src/a.js"),
    ("@'\nx\n'@ | Out-File -Encoding utf8 .\\a.py; Add-Content b.py x; 'x' > c.py", "+a.py ~b.py +c.py"),
    ("$p = Join-Path $PWD 'a.ts'; $t = [IO.File]::ReadAllText('a.ts'); [IO.File]::WriteAllText($p, $t)", "~a.ts"),
    ("Rename-Item src\\a.py b.py; Copy-Item c.py -Destination lib", "+lib/c.py -src/a.py +src/b.py"),
    ("Remove-Item a.py, b.py -Force; Remove-Item c.py -WhatIf; cmd /c del /q d.py", "-a.py -b.py -d.py"),
    ("New-Item -ItemType Directory lib; New-Item lib\\a.py", "+lib/a.py"),
    ("Set-Content Try.py x; Remove-Item C:\\CODE\\shop\\try.py", ""),
    ("Set-Content $env:TEMP\\a.py x; gci -Recurse -Filter *.pyc | Remove-Item", ""),
    ("@'\nopen(r'src\\a.py', 'w').write('x')\n'@ | python -", "+src/a.py"),
]  # fmt: skip


@pytest.mark.parametrize(("command", "expected"), BASH)
def test_bash_changes_files(command, expected):
    assert changed((command, "")) == expected


@pytest.mark.parametrize(("command", "expected"), POWERSHELL)
def test_powershell_changes_files(command, expected):
    assert changed((command, ""), cwd=WINDOWS) == expected


LONG_STATUS = 'Changes to be committed:\n  (use "git restore")\n\trenamed:    a.py -> b.py\n\nUntracked files:\n\t"\\350\\264\\255.py"\n'
STORIES = {
    "a failed removal": ([("rm a.py b.py", "rm: cannot remove 'a.py': No such file or directory", 1)], "-b.py"),
    "a failed script": ([(python("assert 0\nopen('a.py', 'w')"), "AssertionError", 1)], ""),
    "edits before a failing test": ([("sed -i s/a/b/ a.py && sed -i s/a/b/ b.py && pytest", "1 failed in 1s", 1)], "~a.py ~b.py"),
    "a file that was read is not new": ([("cat a.py", "x"), ("echo y > a.py", "")], "~a.py"),
    "a run's output, removed": ([("python plot.py -o chart.svg", ""), ("rm chart.svg", "")], ""),
    "a listed file, removed": ([("ls", "chart.svg\n"), ("rm -f chart.svg", "")], "-chart.svg"),
    "a glob stays in its folder": ([create("a.txt"), create("docs/b.txt"), ("rm *.txt", "")], "+docs/b.txt"),
    "a new file, renamed": ([create("a.py"), ("mv a.py b.py", "")], "+b.py"),
    "a folder, moved": ([create("a/x.py"), ("mv a b", "")], "+b/x.py"),
    "the session's own script": ([create("fix.py", "p = Path(__file__).parent / 'a.py'\np.write_text(p.read_text().replace('a', 'b'))"), ("python fix.py && rm fix.py", "")], "~a.py"),
    "code mode": ([lambda log: log.tool("run_code", {"code": "await fs.writeFile(`src/a.js`, 'x')"})], "+src/a.js"),
    "an edit, taken back": (["a.py", lambda log: log.edit("a.py", "a >= b", "a > b")], ""),
    "restored": (["a.py", "b.py", create("c.py"), ("git checkout .", "")], "+c.py"),
    "restored to what was staged": (["a.py", "b.py", ("git add a.py && git restore a.py b.py", "")], "~a.py"),
    "committed before a reset": (["a.py", ("git commit -am x", "[main 1a2b3c4] x"), "b.py", ("git reset --hard", "")], "~a.py"),
    "a commit, reset": (["a.py", ("git commit -am x", "[main 1a2b3c4] x"), ("git reset --hard HEAD~1", "")], ""),
    "a branch is no path": (["a.py", ("git checkout release/1.2", "")], "~a.py"),
    "from another commit": ([("git checkout main -- a.py", "")], "~a.py"),
    "stashed": (["a.py", create("b.py"), ("git stash", "Saved")], "+b.py"),
    "stashed and popped": (["a.py", ("git stash -u", "Saved"), ("git stash pop", "Dropped")], "~a.py"),
    "cleaned": ([create("a.py"), "b.py", ("git clean -fd", "Removing a.py")], "~b.py"),
    "git's word": ([CLEAN, ("./tools/x", ""), ("git status -s", "M a.py\n D b.py\n?? c.py")], "~a.py -b.py +c.py"),
    "git's long word": ([CLEAN, ("./tools/x", ""), ("git status", LONG_STATUS)], "-a.py +b.py +购.py"),
    "a diff's summary": ([("make generate", ""), ("cd src && git diff --stat", " src/a.py | 2 +-\n src/{b => c}.py | 0")], "~src/a.py -src/b.py +src/c.py"),
    "a commit's summary": ([("make generate", ""), ("git commit -m x", "[main 1a2b3c4] x\n create mode 100644 a.py")], "+a.py"),
    "dirty before": ([("git status -s", " M a.py\n?? lib/"), ("make generate", ""), ("git diff --name-status", "M\ta.py\nM\tb.py\nA\tlib/c.py")], "~b.py"),
    "perhaps dirty before": (["a.py", SUITE, ("git status -s", " M a.py\n M b.py")], "~a.py"),
    "other people's commits": ([CLEAN, ("make generate", ""), ("git diff --stat main", " a.py | 2 +-"), ("git pull", " b.py | 2 +-")], ""),
    "a sed that matched nothing": ([("sed -i s/a/b/ a.py b.py", ""), ("git status -s", " M a.py")], "~a.py"),
    "a sed that was committed": ([("sed -i s/a/b/ a.py && git commit -qam x", ""), CLEAN], "~a.py"),
}  # fmt: skip


@pytest.mark.parametrize(("steps", "expected"), STORIES.values(), ids=STORIES)
def test_only_what_lasts_is_listed(steps, expected):
    assert changed(*steps) == expected


@pytest.mark.parametrize(
    ("command", "status", "is_incomplete"),
    [
        ("sed -i s/a/b/ cart.py", Status.EDITED, False),
        ("git checkout -- cart.py", Status.EDITED, False),
        ("git stash", Status.EDITED, False),
        ("find . -name '*.py' -exec sed -i s/a/b/ {} +", Status.EDITED, True),
        ("git ls-files | xargs rm", Status.EDITED, True),
        (python("for p in glob('*.py'):\n    open(p, 'w').write('')"), Status.EDITED, True),
        ("git apply fix.diff", Status.EDITED, True),
        ("./tools/regen", Status.EDITED, True),
        ("sed -i s/a/b/ docs/*.md", Status.PASSED, True),
        ("ruff format .", Status.PASSED, True),
        ("black cart.py", Status.PASSED, False),
        ("git diff > /tmp/a.diff; pip freeze > $TMPDIR/b; ls > files.lst", Status.PASSED, False),
        ("find . -name __pycache__ | xargs rm -rf", Status.PASSED, False),
        ("echo x > try.py && python try.py; rm try.py", Status.PASSED, False),
        ("sed -i s/a/b/ tax.py; git restore tax.py", Status.PASSED, False),
        ("sed -i s/a/b/ tax.py && pytest", Status.PASSED, False),
    ],
)
def test_what_follows_a_pass_may_outdate_it(command, status, is_incomplete):
    found = facts("cart.py", SUITE, (command, ""))
    assert (found.status, bool(found.files_unlisted)) == (status, is_incomplete)


def test_a_merge_outdates_the_checks_and_lists_nothing():
    found = facts(
        "a.py", SUITE, ("git merge main", "Merge made by the 'ort' strategy.\n b.py | 2 +-")
    )
    assert (found.status, [file.path for file in found.files]) == (Status.EDITED, ["a.py"])


def test_removing_a_module_that_the_tests_ran_with_outdates_them():
    assert facts(create("tax.py"), "cart.py", SUITE, ("rm tax.py", "")).status is Status.EDITED


def test_a_whole_status_completes_the_list():
    found = facts(CLEAN, ("make generate", ""), ("git status -s", " M a.py"))
    assert ([file.by for file in found.files], found.files_unlisted) == (["git"], ())


def test_files_outside_the_workspace_are_kept_apart():
    found = facts("/srv/shopping/a.py", "/tmp/b.py", "node_modules/c/d.js")
    assert (found.files, [file.path for file in found.files_elsewhere]) == (
        (),
        ["/srv/shopping/a.py"],
    )


def test_a_session_with_no_workspace_keeps_its_paths_whole():
    assert changed(("echo x > app.py; echo y > /app/b.py", ""), cwd="") == "+/app/b.py +app.py"


def test_a_host_that_saw_a_commands_edit_gives_its_lines_and_the_command_its_moment():
    session = worked(("sed -i s/a/b/ a.py && pytest", SUITE[1])).session()
    seen = (Edit("a.py", "a", "b"),)
    steps = (replace(s, edits=seen) if isinstance(s, ToolCall) else s for s in session.steps)
    found = establish_facts(replace(session, steps=tuple(steps)))
    assert (found.status, found.files[0].by, found.files[0].added) == (Status.PASSED, "host", 1)


def later_turn(*commands, events=1):
    def add(log):
        log.prompt("Again")
        for command in commands:
            log.shell(*command)
        for _ in range(events):
            log.event("workspace/changes", {"turn": log.turn})

    return add


@pytest.mark.parametrize(
    ("turn", "status"),
    [
        (later_turn(("./tools/x", "")), Status.EDITED),
        (later_turn(("./tools/x", ""), events=2), Status.PASSED),
        (later_turn(SUITE, ("./tools/x", "")), Status.PASSED),
        (later_turn(("echo x >> README.md", "")), Status.PASSED),
    ],
    ids=["once", "repeated", "its own turn", "explained by prose"],
)
def test_dshs_bare_event_outdates_only_earlier_turns(turn, status):
    assert facts("cart.py", SUITE, turn).status is status


def with_list(log, *files):
    session = log.session()
    steps = (
        replace(s, files=files) if isinstance(s, WorkspaceChange) else s for s in session.steps
    )
    return replace(session, steps=tuple(steps))


def test_dshs_own_list_names_and_counts_the_files():
    log = worked(
        "cart.py", later_turn(("sed -i s/a/b/ a.py b.py", ""), SUITE, ("make generate", ""))
    )
    found = establish_facts(with_list(log, ChangedPath("a.py", 2, 1), ChangedPath("c.py", 9, 0)))
    listed = [(file.path, file.by, file.added) for file in found.files]
    assert listed == [("cart.py", "tool", 1), ("a.py", "host", 2), ("c.py", "host", 9)]
    assert (found.status, found.files_unlisted) == (Status.EDITED, ())


@pytest.mark.parametrize("form", ["html", "md", "json"])
def test_a_report_shows_files_with_no_diff_and_what_it_may_lack(form):
    log = worked(("rm gone.py", ""), later_turn(("make generate", "")))
    text = narrator.render(narrator.prepare(log.session(), lang="en"), form)
    assert "gone.py" in text
    assert "deleted" in text
    assert "incomplete" in text.lower()
    assert "make generate" in text
