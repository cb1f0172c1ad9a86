"""What else was done: commits, pushes, and all that reaches beyond the project's files.

Most effects are programs, known by the `table` in `effects.toml`. These are found by code, and have
rule ids of their own:

    sudo, sandbox             `ESCALATE`, by a wrapper or by a granted request
    piped-installer           `INSTALL`, of a script that was downloaded into a shell
    outside-file, setting     `DELETE` and `CONFIGURE`, from the files that a call touched
    after-refusal             `BYPASS`, in `refusals`
    test-file, test-removed, test-skipped, assertions-removed
                              `WEAKEN`, in `weakening`
"""

from narrator._facts.effects.record import EffectLog
from narrator._facts.effects.refusals import refused_steps
from narrator._facts.effects.table import signs_of

__all__ = ["EffectLog", "refused_steps", "signs_of"]
