"""Takes in posted files: checks each, and finds whether it is new, a correction or a repeat."""
