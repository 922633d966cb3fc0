from alembic import context

from gateway.store.schema import whole_schema

# The caller owns the transaction, so an upgrade happens whole or not at all.
context.configure(
    connection=context.config.attributes["connection"], target_metadata=whole_schema()
)
context.run_migrations()
