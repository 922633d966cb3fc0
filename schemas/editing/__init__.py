"""An invoice as fields that a person can read, change and compare, with no XML in sight."""
