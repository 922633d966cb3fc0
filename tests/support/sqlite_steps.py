"""Counts the work of SQLite's queries, which no busy machine can change."""


def steps_of(world, read):
    """The instructions that SQLite runs for `read(tx)`."""
    steps = []
    with world.gateway.db.read() as tx:
        tx.connection.set_progress_handler(lambda: steps.append(1), 1)
        read(tx)
        tx.connection.set_progress_handler(None, 1)
    return len(steps)
