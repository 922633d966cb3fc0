"""The `varco` command."""
