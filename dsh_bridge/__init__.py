"""Write dsh plugins in Python."""
