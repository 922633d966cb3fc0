"""Alembic migrations, run by `varco init`."""
