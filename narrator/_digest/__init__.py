"""One report over many sessions. docs/digest.md says what it holds."""
