"""What the tests and the benchmarks both use: real dsh, a scripted model, and made-up sessions."""

from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
