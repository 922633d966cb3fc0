"""The HTTP API for accounting software."""
