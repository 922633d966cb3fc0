"""A module for each command, named like it, but for the small ones that `main` lists."""
