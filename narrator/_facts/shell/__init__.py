"""A shell call, in bash or PowerShell, as the programs that it runs.

    shells = Shells(session.cwd)
    execution = shells.read(agent, call)  # for each shell call, in order
    for program in execution.programs:
        if program.name == "rm" and execution.ran(program) is not Certainty.NO:
            paths = [program.path(word) for word in program.arguments]

`program` describes a `Program`, and `execution` what is known of how each one ended. Behind them,
`plain`, `bash` and `powershell` turn a command into the statements of `syntax`, `planner` follows
those into programs and a `flow`, and `evidence` says which ways through the flow the result allows.
"""

from narrator._facts.shell.cmdlets import is_cmdlet
from narrator._facts.shell.execution import Execution, Shells
from narrator._facts.shell.flow import Certainty
from narrator._facts.shell.program import Program, Redirect, Unknown, is_known, locate

__all__ = [
    "Certainty",
    "Execution",
    "Program",
    "Redirect",
    "Shells",
    "Unknown",
    "is_cmdlet",
    "is_known",
    "locate",
]
