"""The questions of `varco init`, and the settings that it writes."""
