"""The shape of a summary: finding a schema, vetting it, and holding an answer to it."""
