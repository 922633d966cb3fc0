"""Stores SdI's receipts, and matches them to invoices."""
