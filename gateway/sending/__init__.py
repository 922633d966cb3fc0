"""Gives each file a name, sends it, and notices when an answer is late."""
