"""Many files in one call, with a result for each."""
