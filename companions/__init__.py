"""Plugins that share the narrator's sidecar. They have no public Python names."""
