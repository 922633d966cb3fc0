"""The checks of `varco doctor`. None of them sends an invoice or changes anything."""
