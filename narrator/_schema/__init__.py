"""The shape of a summary: finding a schema, vetting it, and holding an answer to it."""

from narrator._schema.find import BUILT_IN, LocalFiles, SchemaFiles, built_in, find_schema
from narrator._schema.redact import redact_schema

__all__ = ["BUILT_IN", "LocalFiles", "SchemaFiles", "built_in", "find_schema", "redact_schema"]
