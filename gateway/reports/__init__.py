"""The work list, and the console's figures."""
