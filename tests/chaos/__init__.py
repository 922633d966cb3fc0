"""Real processes, killed and frozen at random while clients post invoices."""
