"""Tells other programs of events, as the Standard Webhooks specification describes."""
