"""Memory that survives compaction. docs/memory.md describes it."""
