"""Claude Code's logs."""

from narrator._sources.claude_code.home import STORE, home
from narrator._sources.claude_code.prompts import ClaudePrompts
from narrator._sources.claude_code.reader import read, recognises
from narrator._sources.claude_code.tools import ClaudeTools

__all__ = ["STORE", "ClaudePrompts", "ClaudeTools", "home", "read", "recognises"]
