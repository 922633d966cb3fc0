"""Signs invoices to public bodies, and watches the certificates."""
