"""All SQL. Functions take the transaction and, where they need it, the time."""
