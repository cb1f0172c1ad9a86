"""Claude Code's logs."""

from narrator._sources.claude_code.prompts import Prompts
from narrator._sources.claude_code.reader import read, recognises
from narrator._sources.claude_code.tools import Tools

__all__ = ["Prompts", "Tools", "read", "recognises"]
