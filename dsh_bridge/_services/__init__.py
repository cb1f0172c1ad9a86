"""Typed access to dsh, one module a service."""
