"""PEC, Italy's certified mail."""
