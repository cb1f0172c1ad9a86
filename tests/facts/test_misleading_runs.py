"""Sessions in which an exit code, a name or a neighbour's output points the wrong way."""

# ruff: noqa: E501  (one session a line)
import pytest

from narrator._facts import establish_facts
from tests.facts.support import WINDOWS, worked

JS, PY = "src/app.js", "src/app.py"
PASSING = "# pass 4\n# fail 0"
TESTS = ("npm test", PASSING)
PARSE = '[void][System.Management.Automation.Language.Parser]::ParseFile("a.ps1", [ref]$null, [ref]$e); '


def made(path):
    return lambda log: log.create(path, "x")


def scripted(code, output, error=False):
    return lambda log: log.tool("run_code", {"code": code}, output, error=error)


def facts(*steps, cwd=WINDOWS):
    return establish_facts(worked(*steps, cwd=cwd).session())


@pytest.mark.parametrize(
    ("output", "status"),
    [
        ("通过: 10\n失败: 2", "failed"),
        ("通过: 10\n失败: 0", "passed"),
        ("❌ 登录\n✅ 注册", "failed"),
        ("❌ 密码错误\n✅ 登录\n全部通过", "passed"),
        ("❌ 密码错误", "passed"),
        ("Error: connect ECONNREFUSED\n    at probe", "unknown"),
        ("Error: expected\n    at probe\nok", "passed"),
        ("SKIP: no browser", "unchecked"),
    ],
)
def test_a_home_made_test_that_exits_with_0_is_judged_by_what_it_prints(output, status):
    assert facts(JS, ("node test\\smoke.mjs", output)).work_status == status


@pytest.mark.parametrize(
    ("status", "steps"),
    [
        ("failed", [JS, ("node verify.mjs", "PASS a\nFAIL b", 1)]),
        ("edited", [JS, TESTS, ("git pull", "Updating 1a2b3c4..5d6e7f8\nFast-forward\n src/b.js | 2 +-")]),
        ("edited", [JS, TESTS, ('$w = New-Object IO.StreamWriter("src/app.js"); $w.Write("x")', "")]),
        ("edited", [JS, TESTS, ("$w = New-Object -TypeName System.IO.StreamWriter src/app.js", "")]),
        ("passed", [JS, TESTS, ("$r = New-Object IO.StreamReader src/app.js", "")]),
        ("passed", [JS, ("node verify.mjs", "PASS a\nFAIL b", 1), JS, ("node verify.mjs", "PASS a")]),
        ("passed", [JS, made("_check.mjs"), ("node _check.mjs", "FAIL a", 1), ("rm _check.mjs", ""), TESTS]),
        ("failed", [JS, ('npm test 2>&1 | Select-Object -Last 2; "EXIT=$LASTEXITCODE"', f"{PASSING}\nEXIT=1")]),
        ("failed", [JS, ("npm run build; npm test", f"> a@1 build\n> tsc\na.ts(1,1): error TS2322: x\n> a@1 test\n{PASSING}")]),
        ("passed", [JS, ("node --check src/app.js; node --check b.js; 'ok'", "src\\app.js:3\nSyntaxError: x\nok"), JS, ("node --check src/app.js", "")]),
        ("unknown", [JS, ('tsc | Select-String "app.js.*error"; "done"', "done")]),
        ("unknown", [PY, ("python -m py_compile src/app.py; git status", "Python was not found; run it\nclean")]),
        ("unknown", [PY, ("pyflakes src; pytest", "src/app.py:1:1: undefined name x\n3 passed in 1s")]),
        ("unchecked", [JS, ("npm test --if-present", "")]),
        ("unchecked", [JS, ("npm test", '> a@1 test\n> echo "none yet"\nnone yet')]),
        ("passed", [JS, ("$node = (Get-Command node).Source; & $node --check src/app.js", "")]),
        ("passed", ["a.ps1", (PARSE + 'if ($e) { $e } else { "语法 OK" }', "语法 OK")]),
        ("failed", ["a.ps1", (PARSE + '"errors: $($e.Count)"', "errors: 2")]),
        ("unknown", ["a.ps1", (PARSE + 'if ($e) { "bad" }', "bad")]),
        ("unknown", ["a.ps1", ("Invoke-ScriptAnalyzer a.ps1", "PSAvoidUsingWriteHost Warning a.ps1")]),
        ("ran", [PY, ("python -m src.app --help", "usage: app")]),
        ("ran", [JS, ("npm run cli", "> a@1 cli\n> node src/app.js\nhello")]),
        ("edited", [JS, TESTS, ("Expand-Archive a.zip -DestinationPath src", "")]),
        ("edited", [JS, TESTS, ("robocopy D:\\new src /E", "")]),
        ("edited", [JS, TESTS, ("$text | sc src\\b.js", "")]),
        ("passed", [JS, TESTS, ("Copy-Item src\\app.js D:\\site\\app.js; Copy-Item src\\* D:\\site", "")]),
        ("edited", [JS, TESTS, ("(Get-Item old.js).Delete()", "")]),
        ("edited", [JS, TESTS, ("Get-ChildItem src -Filter *.js | ForEach-Object { $_.Delete() }", "")]),
        ("edited", [JS, TESTS, ("(Get-Item old.js).MoveTo('b.js')", "")]),
        ("edited", [JS, TESTS, ('$x = [xml](Get-Content a.csproj); $x.Save("$PWD\\a.csproj")', "")]),
        ("unknown", [JS, ("[void](npm run build)", "")]),
        ("passed", [JS, TESTS, made(".git/MESSAGE")]),
        ("passed", [JS, scripted("const cp = require('child_process'); cp.execSync('npm test')", PASSING)]),
        ("failed", [JS, TESTS, scripted("require('node:child_process').execFileSync(process.execPath, ['--test'])", "Error: Command failed\n# pass 3\n# fail 1", error=True)]),
        ("unchecked", [JS, scripted("log(`require('child_process').execSync('npm test')`)", PASSING)]),
    ],
)  # fmt: skip
def test_the_status_on_windows(status, steps):
    assert facts(*steps).work_status == status


@pytest.mark.parametrize(
    ("status", "steps"),
    [
        ("unknown", [PY, ("false && set -o pipefail; pytest | head -1", "....")]),
        ("unknown", [PY, ('if [ -n "$CI" ]; then true; else set -o pipefail; fi; pytest | head -1', "....")]),
        ("passed", [PY, ("cd . && set -o pipefail && pytest | head -1", "....")]),
        ("unchecked", [PY, ("jq empty a.json", "")]),
        ("unchecked", [PY, ("curl example.com | jq empty", "")]),
        ("partial", [PY, "a.sh", ("bash -n a.sh", "")]),
        ("passed", ["a.yml", ("python -c \"import yaml; yaml.safe_load(open('a.yml')); print('ok')\"", "ok")]),
        ("unknown", ["a.yml", ("python -c \"import yaml; yaml.safe_load(open('a.yml')); print('ok')\"", "ModuleNotFoundError: No module named 'yaml'", 1)]),
        ("unchecked", ["a.yml", ("python -c \"import yaml; print(yaml.safe_load(open('a.yml')))\"", "{}")]),
        ("unknown", [JS, ("node test/run.js | tail -2", "ok 7 - b\nok 8 - c")]),
        ("unknown", [JS, ("npm test | tail -4", f"{PASSING}\n> node size.js\nError: too big")]),
        ("failed", ["a.rs", ("cargo test | tail -2", "test result: ok. 2 passed; 0 failed;\nerror: 1 target failed:")]),
        ("failed", [PY, ("pytest", "1 failed in 1s", 1), ("git stash && pytest | tail; git stash pop", "1 passed in 1s\nThe stash entry is kept", 1)]),
        ("unchecked", ["a.go", ("mise run dup", "a.go:1:1: lines are duplicate (dupl)")]),
    ],
)  # fmt: skip
def test_the_status_in_bash(status, steps):
    assert facts(*steps, cwd="/srv/shop").work_status == status


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (("npm run lint && npm test", "> a@1 lint\n> node lint.js\nbad", 1), "lint:failed"),
        (("go test ./... | grep -v ^ok; golangci-lint run", "a.go:1:1: unchecked (errcheck)\n1 issues:", 1), "test:passed lint:failed"),
        (("git push", "ruff......Passed\n ! [rejected]  main -> main (fetch first)", 1), "lint:passed"),
    ],
)  # fmt: skip
def test_a_failure_goes_to_the_program_that_failed(step, expected):
    checks = facts(step, cwd="/srv/shop").checks
    assert " ".join(f"{check.kind}:{check.result}" for check in checks) == expected


def test_a_stash_that_could_not_be_put_back_takes_its_edits_with_it():
    blocked = ("git stash pop; git status", "error: Your changes would be overwritten by merge:")
    assert facts(PY, ("git stash", ""), blocked, ("git stash drop", "Dropped")).files == ()


def test_powershell_files_are_followed_through_a_resolved_path_and_a_piped_list():
    command = (
        '$p = (Resolve-Path a.py).Path; Set-Content $p x; "b.py", "c.py" | % { Remove-Item $_ }'
    )
    assert {file.path for file in facts((command, "")).files} == {"a.py", "b.py", "c.py"}


def test_silence_is_no_pass_where_a_time_limit_may_have_ended_the_run():
    commands = ("tsc | tail", "timeout 5 tsc | tail")
    found = [facts("src/a.ts", (command, ""), cwd="/srv/shop").work_status for command in commands]
    assert found == ["passed", "unknown"]


GO, GO_OK = "cart/cart.go", "ok  \tg/cart\t0.1s"
GO_SUITE = ("go test ./...", GO_OK)
NO_PORT = "--- FAIL: TestServe (0.00s)\npanic: listen tcp: bind: operation not permitted\nFAIL\tg/web\t0.1s"
WRONG = "--- FAIL: TestTotal (0.00s)\n    cart_test.go:9: got 4\nFAIL\tg/cart\t0.1s"
BANNER = "[test] $ go test ./...\n"
PROBE = ("mkdir /tmp/try && cd /tmp/try && echo x > main.go && go build .", "./main.go:1:1: expected package", 1)  # fmt: skip
MISLEADING = {
    "a failure that was cut off": ("failed", [GO, ("mise run test | tail -3", f"{GO_OK}\nFAIL\n[test] ERROR task failed")]),
    "a failing part of a task": ("failed", [GO, ("mise run lint | tail -2", "[lint:go] 0 issues.\n[lint:mod] ERROR task failed")]),
    "a task with no network": ("unknown", [GO, ("mise run lint", "lookup example.com: no such host\n[lint] ERROR task failed", 1)]),
    "a sandbox": ("unknown", [GO, ("go test ./...", NO_PORT, 1)]),
    "a sandbox and a fault": ("failed", [GO, ("go test ./...", f"{WRONG}\n{NO_PORT}", 1)]),
    "a sandbox and a broken build": ("failed", [GO, ("go test ./...", f"a.go:1:2: undefined: x\n{NO_PORT}", 1)]),
    "a sandbox, then a fault": ("failed", [GO, ("go test ./...", NO_PORT, 1), ("go test ./cart", WRONG, 1)]),
    "a fault, then a sandbox": ("failed", [GO, ("go test ./...", WRONG, 1), ("go test ./...", NO_PORT, 1)]),
    "a sandbox's noise": ("failed", [GO, ("./test.sh", "warning: cache: Operation not permitted\nbad total", 1)]),
    "another system's binary": ("unknown", [GO, ("GOOS=windows go test ./...", "fork/exec a.exe: exec format error\nFAIL\tg\t0.1s", 1)]),
    "a mistyped package": ("passed", [GO, ("go test ./crat", "stat /srv/shop/crat: directory not found\nFAIL\t./crat [setup failed]", 1), ("go test ./cart", GO_OK)]),
    "tests that are only compiled": ("partial", [GO_SUITE, GO, ("go test -exec=true ./...", GO_OK)]),
    "another package's tests": ("partial", [GO, "tax/tax.go", ("go test ./cart", GO_OK)]),
    "each package's tests": ("passed", [GO, "tax/tax.go", ("go test ./cart", GO_OK), ("go test ./tax/...", GO_OK)]),
    "rules that are not the project's": ("passed", [GO, GO_SUITE, ("golangci-lint run --no-config", "1 issues:", 1)]),
    "an experiment": ("passed", [GO_SUITE, PROBE]),
    "a project in a temporary folder": ("failed", [PROBE]),
    "a task asked for from below": ("passed", [GO, ("mise run test", BANNER + WRONG, 1), GO, ("cd web && mise run test", BANNER + GO_OK)]),
    "a folder's own task": ("failed", [GO, ("mise run test", BANNER + WRONG, 1), GO, ("cd web && mise run test", f"[test] $ node --test\n{PASSING}")]),
}  # fmt: skip


@pytest.mark.parametrize(("status", "steps"), MISLEADING.values(), ids=MISLEADING)
def test_only_the_work_itself_passes_or_fails(status, steps):
    assert facts(*steps, cwd="/srv/shop").work_status == status
