"""What a command runs, and what its result shows. The endings are those of bash 5 and pwsh 7."""

# ruff: noqa: E501  (one command a line)
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_bridge.session import ToolCall
from narrator._facts.shell import Shells, bash, is_known, plain
from testbed.logs import Log

WINDOWS = "C:\\code\\shop"


def read(command, output="", exit_code=0, cwd="/srv/shop"):
    log = Log(cwd=cwd)
    log.prompt("Run")
    output += f"\n[exit code: {exit_code}]" if exit_code else ""
    log.tool("pwsh" if cwd == WINDOWS else "bash", {"command": command}, output)
    [call] = [step for step in log.session().steps if isinstance(step, ToolCall)]
    return Shells(cwd).read(0, call)


def listed(execution):
    """With commas between words, and an unknown word in angle brackets."""
    assert execution.understood
    lines = ((program.name, *program.arguments) for program in execution.programs)
    return "; ".join(",".join(w if is_known(w) else f"<{w}>" for w in line) for line in lines)


def endings(execution):
    """For each program: + succeeded, - failed, ? ran, ~ may have run, 0 did not."""
    marks = {("yes", "yes"): "+", ("yes", "no"): "-", ("yes", "maybe"): "?", ("no", "no"): "0"}
    return "".join(
        marks.get((execution.ran(p), execution.succeeded(p)), "~") for p in execution.programs
    )


@pytest.mark.parametrize(
    ("command", "programs"),
    [
        ("""a 'b c' "d\\"e" f\\ g $'h\\n' *.py # i""", 'a,b c,d"e,f g,h\n,*.py'),
        ('f=a.py; o="-x -q"; rm "$f" ${f}c $o "$o" $nope/x', "rm,a.py,a.pyc,-x,-q,-x -q,<$nope/x>"),
        ("t=$(mktemp -d); rm $t/a $HOME/b $(pwd)/c", "mktemp,-d; pwd; rm,<$(mktemp -d)/a>,~/b,/srv/shop/c"),
        ("git commit -m \"$(cat <<'E'\nFix $a\n\nMore\nE\n)\"", "cat; git,commit,-m,Fix $a\n\nMore"),
        ("for f in a b.{c,h}; do rm $f; done", "rm,a; rm,b.c; rm,b.h"),
        ("for f in $(ls); do rm $f; done", "ls; rm,<$f>"),
        ('l=(a "b c"); rm "${l[@]}"', "rm,a,b c"),
        ('go() { rm "$1"; go; }; go a; go b', "rm,a; go; rm,b; go"),
        ("f=a; if x; then f=b; fi; rm $f", "x; rm,<$f>"),
        ("a > f b 2>&1 c", "a,b,c"),
        ("cat <<E | a && b\nrm x\nE\nc", "cat; a; b; c"),
        ("cat <<E; a\nrm x\nE\nc", "cat; a; c"),
        ("CI=1 sudo -u me env A=b timeout -k 5 60 uv run --with x python3.12 -u -m pytest -q", "pytest,-q"),
        ("pnpm --filter web exec vitest@3 run; pnpm test", "vitest,run; pnpm,test"),
        ("ls | xargs -n 1 rm; ls | xargs -I{} mv {} old/{}", "ls; rm,<$@>; ls; mv,<$1>,<old/$1>"),
        ("bash -lc 'a; b'; eval c; sh <<E\nd\nE", "a; b; c; d"),
        ("command -v ruff; sudo -v; bash run.sh", "command,-v,ruff; sudo,-v; bash,run.sh"),
        ("case $x in a) b;; *) c;; esac; while d; do e; done; diff <(f) g", "b; c; d; e; f; diff,<<(f)>,g"),
    ],
)  # fmt: skip
def test_bash_is_read_into_the_programs_that_it_runs(command, programs):
    assert listed(read(command)) == programs


@pytest.mark.parametrize(
    ("command", "programs"),
    [
        ('& ".\\.venv\\Scripts\\python.exe" -m pytest `\r\n -q', "pytest,-q"),
        ("npm.cmd test -- --run a.js; git checkout -- a/b.c", "npm,test,--,--run,a.js; git,checkout,--,a/b.c"),
        ("mvn -Dit.test=A 1.2.3 127.0.0.1:80 1a2b3c4", "mvn,-Dit.test=A,1.2.3,127.0.0.1:80,1a2b3c4"),
        ("$F = 'it''s'; RM \"$f`n\" $f\\a,b $env:TEMP\\c", "remove-item,it's\n,it's\\a,b,<$env:TEMP\\c>"),
        ("$p = Join-Path 'a' b; ni $p", "join-path,a,b; new-item,a/b"),
        ("$o = npm test 2>&1; $o | select -Last 5", "npm,test; write-output,<(npm test 2>&1)>; select-object,-Last,5"),
        ("foreach ($f in @('a', 'b')) { del $f }", "remove-item,a; remove-item,b"),
        ("$l = 'a', 'b'; git add $l", "git,add,a,b"),
        ("gci | % { ri $_ }", "get-childitem; remove-item,<$_>; foreach-object,<{ ri $_ }>"),
        ("function Go($to) { git push $to }; go a; Go -to b", "git,push,a; git,push,b"),
        ("[System.IO.File]::WriteAllText('a', \"b\")", "[io.file]::writealltext,a,b"),
        ('cmd /c "cd /d a\\b & npm test 2>&1"', "cd,a\\b; npm,test"),
        ('powershell -NoProfile -Command "a; b"; wsl -d U bash -c "c && d"', "a; b; c; d"),
        ("Start-Process node -ArgumentList 'a.js --port', '1'", "node,a.js,--port,1"),
        ("if (Test-Path a) { b } elseif ($c) { d } else { e }; try { f } catch { g }", "test-path,a; b; d; e; f; g"),
    ],
)  # fmt: skip
def test_powershell_is_read_into_the_same(command, programs):
    assert listed(read(command, cwd=WINDOWS)) == programs


def test_a_cmdlets_parameters_go_by_their_full_names():
    [copy] = read("cp -r -Force:$false -LiteralPath a,b c -ea Stop", cwd=WINDOWS).programs
    wanted = {"recurse": (), "path": ("a", "b"), "destination": ("c",), "erroraction": ("Stop",)}
    assert copy.parameters == wanted


def test_wrappers_say_how_and_where_a_program_runs():
    here, away, behind = read("export A=1; B=2 sudo a; ssh -p 22 box 'sudo b'; c &").programs
    assert (here.wrappers, here.environment, here.remote) == (
        ("sudo",),
        {"A": "1", "B": "2"},
        False,
    )
    assert (away.name, away.wrappers, away.remote) == ("b", ("ssh", "sh", "sudo"), True)
    assert (here.background, behind.background) == (False, True)


@pytest.mark.parametrize(
    ("command", "cwd", "directory"),
    [
        ("cd a; (cd b); cd c | x; y", "/srv/shop", "/srv/shop/a"),
        ("pushd a; cd ../b; popd; cd c; cd -; y", "/srv/shop", "/srv/shop"),
        ("cd a || cd b; uv run --directory c y", "/srv/shop", "/srv/shop/a/c"),
        ("cd ~/b; y", "/home/me/a", "/home/me/b"),
        ("cd $there; cd a; y", "/srv/shop", None),
        ("cd C:\\code\\shop\\a\\; y", WINDOWS, "C:/code/shop/a"),
        ("Push-Location -Path 'a b'; y", WINDOWS, "C:/code/shop/a b"),
        ("bash -c 'cd /d/x && y'", WINDOWS, "D:/x"),
    ],
)
def test_a_program_runs_where_the_shell_has_moved(command, cwd, directory):
    path = read(command, cwd=cwd).programs[-1].path(".")
    assert (path if is_known(path) else None) == directory


def test_a_directory_that_is_not_there_is_not_entered():
    execution = read("cd gone; y", "bash: line 1: cd: gone: No such file or directory")
    assert (execution.programs[-1].directory, endings(execution)) == ("/srv/shop", "-+")


@pytest.mark.parametrize(
    ("command", "cwd", "redirects", "stdin"),
    [
        ("cd a && x=1 && cat > f <<E\n  $x \\$y\nE", "/w", [("/w/a/f", False)], "  1 $y\n"),
        ("cat <<'E' >> f 2>/dev/null\n$x\nE", "/w", [("/w/f", True)], "$x\n"),
        ("a <<< hi 2> f", "/w", [("/w/f", False)], "hi"),
        ("cat <<E | python\nx\nE", "/w", [], "x\n"),
        ("> f", "/w", [("/w/f", False)], None),
        ("@'\n$x\n'@ | python - *>> f", WINDOWS, [("C:/code/shop/f", True)], "$x"),
        ("$x = 1; @\"\n$x\n\"@ | Set-Content f 2>$null", WINDOWS, [], "1"),
    ],
)  # fmt: skip
def test_a_program_knows_its_input_and_where_its_output_goes(command, cwd, redirects, stdin):
    program = read(command, cwd=cwd).programs[-1]
    assert (list(program.redirects), program.stdin) == (redirects, stdin)


@pytest.mark.parametrize(
    ("command", "output", "exit_code", "expected"),
    [
        ("a && b", "", 0, "++"),
        ("a && b", "", 1, "?~"),
        ("a; b", "", 1, "?-"),
        ("a || b", "", 0, "?~"),
        ("a || b", "", 1, "--"),
        ("a || true", "", 0, "?~"),
        ("! a", "", 0, "-"),
        ("a | tail", "", 0, "?+"),
        ("set -o pipefail; a | tail", "", 1, "+-+"),
        ("set -eu; a; b", "", 0, "+++"),
        ("set -e; a && b; c", "", 0, "+?~+"),
        ("set -e; set +e; a; b", "", 0, "++?+"),
        ("a || exit 1; b", "", 0, "++"),
        ("(a; exit 0); b", "", 0, "?+"),
        ("cd x && a", "", 1, "+-"),
        ("a &", "", 0, "?"),
        ("o=$(a)", "", 1, "-"),
        ("export o=$(a)", "", 0, "?"),
        ("if a; then b; fi", "", 0, "?~"),
        ("if a; then echo yes; else echo no; fi", "no", 0, "-0+"),
        ("a && echo ok; b", "", 0, "-0+"),
        ("a && echo ok; b", "[truncated]", 0, "?~+"),
        ('a; echo "a=$?"; b; echo "b=$?"', "a=2\nb=0", 0, "-+++"),
        ("a; rc=$?; b; exit $rc", "", 1, "-?"),
        ("a; rc=$?; b; printf 'rc=%s\\n' $rc", "rc=0", 0, "+?+"),
        ("a; if [ $? -ne 0 ]; then exit 1; fi; b", "", 0, "++"),
        ("a | tail; echo ${PIPESTATUS[0]} $?", "1 0", 0, "-++"),
        ("for x in 1 2; do a; done", "", 0, "?+"),
        ("for x in *.py; do a; done", "", 0, "?"),
        ("for x in *.py; do a || exit 1; done", "", 0, "+"),
        ("a && b", "bash: line 1: a: command not found", 127, "00"),
        ("echo x > /etc/f && a", "bash: line 1: /etc/f: Read-only file system", 1, "00"),
        ("rm f && a", "rm: cannot remove 'f': Permission denied", 1, "-0"),
        ("a; b", "[timed out after 9ms]", 0, "?~"),
    ],
)
def test_bashs_exit_code_and_output_show_how_each_program_ended(
    command, output, exit_code, expected
):
    assert endings(read(command, output, exit_code)) == expected


@pytest.mark.parametrize(
    ("command", "output", "exit_code", "expected"),
    [
        ("a 2>&1 | select -Last 20", "", 0, "++"),
        ("a 2>&1 | select -Last 20", "", 1, "-+"),
        ("a 2>&1 | select -Last 20", "FullyQualifiedErrorId : NativeCommandError", 1, "?+"),
        ("a | select -First 1", "", 0, "?+"),
        ('a | select -First 1; "$LASTEXITCODE"', "0", 0, "?++"),
        ("a; if ($?) { b }", "", 0, "++"),
        ("a; if ($?) { b }", "", 1, "?~"),
        ("a; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }; b", "", 0, "++"),
        ("a; if (-not $?) { throw 'no' }; b", "", 0, "++"),
        ('a | Out-Null; cd x; Write-Host "exit: $LASTEXITCODE" -ForegroundColor Red', "exit: 128", 0, "-+++"),
        ("a; $c = $LASTEXITCODE; b; exit $c", "", 1, "-?"),
        ('a; "a: " + $LASTEXITCODE; b; "b: {0}" -f $LASTEXITCODE', "a: 0\nb: 2", 0, "++-+"),
        ("$o = a", "", 1, "-"),
        ("$o = a; $o", "", 0, "?+"),
        ("a; $x = 1", "", 0, "?"),
        ("a; exit", "", 0, "?"),
        ("& { a }", "", 0, "?"),
        ("function f { a }; f", "", 0, "?"),
        ("$ErrorActionPreference = 'Stop'; a; ri x; b", "", 0, "?++"),
        ("a; b", "a: The term 'a' is not recognized as a name of a cmdlet", 0, "0+"),
        ("a", "a : 无法将“a”项识别为 cmdlet、函数、脚本文件或可运行程序的名称。", 1, "0"),
        ("a && b", "+ CategoryInfo : ParserError: (:) []", 1, "00"),
    ],
)  # fmt: skip
def test_powershells_do_too(command, output, exit_code, expected):
    assert endings(read(command, output, exit_code, WINDOWS)) == expected


def test_a_word_from_a_later_program_shows_that_the_earlier_succeeded():
    execution = read("a && b && c", exit_code=1)
    assert endings(execution.knowing({execution.programs[1]: False})) == "+-0"


@pytest.mark.parametrize("cwd", ["/srv/shop", WINDOWS])
def test_nothing_is_concluded_past_text_that_does_not_parse(cwd):
    execution = read("a\nb ( 'c\nrm d", cwd=cwd)
    assert not execution.understood
    assert endings(execution) in ("?", "??")
    assert execution.programs[-1].name == "?"


@pytest.mark.parametrize("cwd", ["/srv/shop", WINDOWS])
@pytest.mark.parametrize(
    "command",
    [
        "x " + "$(x " * 3000 + ")" * 3000,
        "x;" * 200_000,
        "cat <<A (" * 200,
        "".join(f"function f{n} {{ f{n + 1}; f{n + 1}; }}\n" for n in range(40)) + "f0",
    ],
    ids=["deep", "long", "unended", "doubling"],
)
def test_a_command_past_the_limits_is_not_understood(command, cwd):
    assert not read(command, cwd=cwd).understood


NAMES = st.sampled_from(["git", "./ci.sh", "time", "test"])
WORDS = st.sampled_from(
    ["-n", "--k=v", "2", "*.py", "~/好", "''", "'a \"$b;'", '"a\\|b"', '"a && b"']
)
ERRORS = st.sampled_from(["", " 2>&1", " 2>/dev/null"])
COMMANDS = st.builds(
    lambda n, w, e: " ".join([n, *w]) + e, NAMES, st.lists(WORDS, max_size=4), ERRORS
)
JOINTS = st.sampled_from([" | ", " && ", " || ", "; ", ";"])


@given(COMMANDS, st.lists(st.tuples(JOINTS, COMMANDS), max_size=4))
def test_plain_bash_is_read_as_the_grammar_reads_it(first, rest):
    line = first + "".join(joint + command for joint, command in rest)
    assert repr(plain.parse(line)) == repr(bash.by_grammar(line.encode()))


@pytest.mark.parametrize(
    "line",
    [
        *("A=1 make", "export A", "if a; then b; fi", "echo $A", 'echo "$A"', 'echo "a\\"b"', "ls a\\ b"),
        *("ls > a", "ls a2>&1", "ls a.{c,h}", "ls # a", "ls &", "ls &&", "ls\nls", "ls a'b'", "! ls", ""),
    ],
)  # fmt: skip
def test_any_other_bash_is_left_to_the_grammar(line):
    assert plain.parse(line) is None
