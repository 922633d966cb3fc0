"""Backup, restore, verify, move and purge."""
