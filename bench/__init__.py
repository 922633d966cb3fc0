"""Varco beside the yardstick, and against its own targets. See docs/contributor/speed.md."""
