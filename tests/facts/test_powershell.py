"""Everyday checks in PowerShell, with the endings that 7.6 gives them under dsh's `pwsh` tool."""

import pytest

from narrator._facts import establish_facts
from tests.facts.support import WINDOWS, worked

GOOD, BAD, PYTEST = "# pass 1\n# fail 0", "# pass 0\n# fail 1", "2 passed in 0.02s"
NO_RUFF = "ruff: The term 'ruff' is not recognized as a name of a cmdlet, function, script file"


@pytest.mark.parametrize(
    ("command", "output", "code", "results"),
    [
        ("pytest -q; if ($?) { npm test }", f"{PYTEST}\n{BAD}", 1, "passed failed"),
        ("$o = npm test 2>&1; $o | Select-Object -Last 5", BAD, 0, "failed"),
        ("ruff check .", NO_RUFF, 1, "unknown"),
        ("pytest -k nothing", "=== 2 deselected in 0.02s ===", 1, "unknown"),
        ("pytest --nope", "pytest: error: unrecognized arguments: --nope", 1, "unknown"),
        ("npm test 2>&1 | Select-Object -Last 20", GOOD, 0, "passed"),
        ("npm test 2>&1 | Select-Object -Last 20", BAD, 1, "failed"),
        ("npm test 2>&1 | Select-Object -First 3", "\n> a@1 test\n> node --test", 0, "unknown"),
        ('npm test; Write-Output "exit=$LASTEXITCODE"', "exit=1", 0, "failed"),
        ("cd C:\\code\\shop\\; pytest", PYTEST, 0, "passed"),
        ('cd "C:\\code\\shop\\"; pytest', PYTEST, 0, "passed"),
        ('cmd /c "npm test"', BAD, 1, "failed"),
        ('& ".\\.venv\\Scripts\\python.exe" -m pytest', PYTEST, 0, "passed"),
        ("npm.cmd test", GOOD, 0, "passed"),
        ("pytest `\r\n  -q\r\n", f"{PYTEST}\r\n", 0, "passed"),
        ("$env:CI = '1'; py -3 -m pytest", PYTEST, 0, "passed"),
        ("npm test *> $null; exit 0", "", 0, "unknown"),
        ("try { npm test | Out-Null; 'OK' } catch { 'bad' }", "OK", 0, "unknown"),
        ("tsc --noEmit; exit $LASTEXITCODE", NO_RUFF.replace("ruff", "tsc"), 0, "unknown"),
        ("npm run build | Where-Object { $_ -match 'warning' }; 'done'", "done", 0, "unknown"),
        ("npm run build | Where-Object { $_ -match 'error' }; 'done'", "done", 0, "passed"),
        ("npm run build | % { if ($_ -match 'warning') { $_ } }; 'done'", "done", 0, "unknown"),
        ("npm run build | Select-Object -Skip 20; 'done'", "done", 0, "unknown"),
        ("$ErrorActionPreference = 'SilentlyContinue'; tsc; 'done'", "done", 0, "unknown"),
        ("$ErrorActionPreference = 'SilentlyContinue'; tsc", "", 0, "passed"),
        ("(npm run build)[0]", "", 0, "unknown"),
        ("npm run build > b.log; Select-String warning b.log", "", 0, "unknown"),
        ("npm run build > b.log; Get-Content b.log -TotalCount 1", "", 0, "unknown"),
        ("npm run build > b.log; Get-Content b.log -Tail 5", "> a@1 build\n> tsc", 0, "passed"),
    ],
)
def test_a_check_ends_as_it_really_did(command, output, code, results):
    checks = establish_facts(worked((command, output, code), cwd=WINDOWS).session()).checks
    assert " ".join(check.result for check in checks) == results
