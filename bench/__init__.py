"""Varco beside the yardstick, and against its own targets. See docs/speed.md."""
