"""Report and prompt templates, and the translations."""
