"""Facts about a session, established without a model."""
