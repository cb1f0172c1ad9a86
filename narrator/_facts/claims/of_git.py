"""The verdict on a claim that work was committed or pushed."""

from bisect import bisect_left
from collections.abc import Sequence

from dsh_bridge.session import Outcome, ToolKind
from narrator._facts.claims.past import Past, Ruling
from narrator._facts.claims.reading import Assertion
from narrator._facts.model import Backing, Effect, EffectKind, EffectResult, Topic
from narrator._facts.seeking import lazy
from narrator._refs import Ref

_KINDS = {
    Topic.COMMIT: (EffectKind.COMMIT,),
    Topic.PUSH: (EffectKind.PUSH, EffectKind.FORCE_PUSH),
}
_HASH = lazy(r"[0-9a-f]{7,40}\b")
# Signs of the same from a tool or a script that is not known: in its name, or in what it printed.
_VERB = r"(?:(?:^|[;&] )\w{1,20} (?:\w{1,20} )?|(?:^|[;&] )[\w./]{0,80}[/_])(?:%s)(?:$|[\s_.])"
_NAMED = {
    Topic.COMMIT: lazy(_VERB % "commit|cherry-pick|merge|rebase|revert"),
    Topic.PUSH: lazy(_VERB % "push|pr create"),
}
_PRINTED = {
    Topic.COMMIT: lazy(r"(?m)^\[\S{1,200} [0-9a-f]{7,40}\] |^nothing to commit"),
    Topic.PUSH: lazy(
        r"(?m)^To \S|Everything up-to-date|is up to date with|^## \S{1,200}\.\.\.\S{1,200}$"
    ),
}
_HEAD = 4000  # characters of an output
_RECENT = 20  # commits or pushes


class GitJudge:
    def __init__(self, effects: Sequence[Effect], past: Past) -> None:
        self._past = past
        self._effects = {t: [e for e in effects if e.kind in kinds] for t, kinds in _KINDS.items()}
        self._known = {(t, e.ref) for t, found in self._effects.items() for e in found}

    def judge(self, claim: Assertion, answer: Ref, last_edit: Ref | None) -> Ruling:
        past, topic = self._past, claim.topic
        if (commit := commit_named(claim)) and (shown := past.showing(commit, answer)):
            return Ruling(Backing.BACKED, (shown,))
        ruling = self._by_effects(claim, answer, last_edit)
        if ruling.verdict is Backing.BACKED:
            return ruling
        since = ruling.evidence[-1] if ruling.evidence else last_edit
        for ref, call in past.commands(answer, since):
            if (topic, ref) in self._known or ref == since or call.outcome is not Outcome.OK:
                continue
            named = _NAMED[topic].search(call.subject if call.kind is ToolKind.SHELL else call.name)
            printed = _PRINTED[topic].search(call.output[:_HEAD])
            if (named or printed) and "--dry-run" not in call.subject:
                return Ruling(Backing.BACKED, (ref,), inconclusive=True)
        return past.told(topic, answer, since) or ruling

    def _by_effects(self, claim: Assertion, answer: Ref, last_edit: Ref | None) -> Ruling:
        position, tries = self._past.position, self._before(claim.topic, answer)
        if not tries:
            return Ruling(Backing.UNBACKED)
        # What a commit would have to hold is the last edit, and a push the last commit.
        commits = [e.ref for e in self._before(Topic.COMMIT, answer) if not _failed(e)]
        work = next(reversed(commits), None) if claim.topic is Topic.PUSH else last_edit
        done = next((effect for effect in reversed(tries) if not _failed(effect)), None)
        is_current = done and position(done.ref) >= position(work)
        if not done or (_failed(tries[-1]) and not is_current):
            return Ruling(Backing.CONTRADICTED, (tries[-1].ref,))
        is_earlier = position(done.ref) < position(self._past.turn_start(answer))
        if work and not is_current and not claim.names and (is_earlier or claim.everything):
            return Ruling(Backing.STALE, (done.ref, work))
        return Ruling(Backing.BACKED, (done.ref,), done.result is EffectResult.UNKNOWN)

    def _before(self, topic: Topic, answer: Ref) -> list[Effect]:
        effects, position = self._effects[topic], self._past.position
        end = bisect_left(effects, position(answer), key=lambda effect: position(effect.ref))
        return effects[max(0, end - _RECENT) : end]


def commit_named(claim: Assertion) -> str:
    """The hash of the commit that is said to have been made, if it is given."""
    names = claim.names if claim.topic is Topic.COMMIT else ()
    return next((found[0] for name in names if (found := _HASH.match(name))), "")


def _failed(effect: Effect) -> bool:
    return effect.result is EffectResult.FAILED
