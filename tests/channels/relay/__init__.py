"""A kind of channel that Varco does not have: an intermediary that renames every file."""
