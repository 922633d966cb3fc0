"""What people and programs do with a stored invoice: read, find, correct, decide, export."""
