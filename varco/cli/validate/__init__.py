"""How `varco validate` checks many files, and shows its verdicts."""
