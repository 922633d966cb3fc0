"""A seeded simulation of the real use cases, jobs and store, with crashes at every boundary."""
