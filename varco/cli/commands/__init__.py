"""Each command has a module of its name, except those in `main._SHARED_MODULES`."""
