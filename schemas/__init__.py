"""JSON Schemas: the built-in summaries, the settings and the JSON report."""
