"""The host in dsh: `/trace-narrate`, its card and its settings."""
