"""The model's part: what it is sent, how it is asked, and how its claims are checked."""
