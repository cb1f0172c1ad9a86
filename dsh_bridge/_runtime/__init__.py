"""The generic JavaScript that runs inside dsh, and the script that builds an environment."""
