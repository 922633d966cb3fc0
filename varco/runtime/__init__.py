"""Processes and their servers: starting, watching and stopping them, and their logs."""
