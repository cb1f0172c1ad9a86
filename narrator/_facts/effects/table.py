"""The programs and tools of `effects.toml`, and how one of them ended."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from narrator._facts.model import Effect, EffectKind, EffectResult
from narrator._facts.rules import ProgramRule, RuleTable, pattern, rows
from narrator._facts.shell import Certainty, Execution, Program

_ENDS = 6000  # of the output, where a program's last word is sought
_RESULTS = {
    Certainty.YES: EffectResult.DONE,
    Certainty.NO: EffectResult.FAILED,
    Certainty.MAYBE: EffectResult.UNKNOWN,
}


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class EffectRule(ProgramRule):
    """The fields are described in `effects.toml`."""

    kind: EffectKind
    tool: str = ""
    done: str = ""
    failed: str = ""
    idle: str = ""
    local: bool = False


@cache
def table() -> RuleTable[EffectRule]:
    found: dict[str, dict[str, Any]] = {}
    for row in rows(__package__, "effects.toml"):
        like, row["kind"] = found.get(row.pop("like", ""), {}), EffectKind(row["kind"])
        found[row["id"]] = {key: like[key] for key in ("done", "failed") if key in like} | row
    return RuleTable(EffectRule(**row) for row in found.values())


@lru_cache(maxsize=256)
def rules_for(program: Program) -> tuple[EffectRule, ...]:
    """The first of each kind. A forced push is not a push as well."""
    found: dict[EffectKind, EffectRule] = {}
    for rule in table().fitting(program):
        if not (rule.local and in_container(program)):
            found.setdefault(rule.kind, rule)
    if EffectKind.FORCE_PUSH in found:
        found.pop(EffectKind.PUSH, None)
    return tuple(found.values())


@lru_cache(maxsize=256)
def rule_for_tool(name: str) -> EffectRule | None:
    return next((r for r in table().rules if r.tool and pattern(r.tool).search(name)), None)


def signs_of(effect: Effect) -> list[str]:
    """Patterns of the words by which its program is found again in a long, redacted command."""
    signs = [re.escape(path.rpartition("/")[2]) for path in effect.paths[:10]]
    rule = next((rule for rule in table().rules if rule.id == effect.rule), None)
    if rule is None:
        return [*signs, re.escape(effect.rule)]
    programs = "|".join(map(re.escape, rule.programs.split()))
    return [*signs, *filter(None, [programs, rule.starts, rule.has])]


def in_container(program: Program) -> bool:
    return program.remote and "ssh" not in program.wrappers


def result_of(
    program: Program, line: Execution, rule: EffectRule | None = None
) -> EffectResult | None:
    """None if it never ran, or found nothing to do."""
    if line.ran(program) is Certainty.NO:
        return None
    output = line.output
    ends = output if len(output) < 2 * _ENDS else f"{output[:_ENDS]}\n{output[-_ENDS:]}"
    signs = (rule.done, rule.failed, rule.idle) if rule else ("", "", "")
    says_done, says_failed, says_idle = (bool(s and pattern(s).search(ends)) for s in signs)
    succeeded = line.succeeded(program)
    if says_idle and not says_done:
        return None
    if says_done != says_failed and (
        says_done or succeeded is not Certainty.YES or program.powershell
    ):
        return EffectResult.DONE if says_done else EffectResult.FAILED
    if line.exit_code and line.ran(program) is Certainty.MAYBE and not says_failed:
        # One that would have complained was not reached: what failed came before it.
        return None if signs[1] and not says_done else EffectResult.UNKNOWN
    return _RESULTS[succeeded]
