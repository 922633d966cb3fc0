"""The two ways to run the duties: an embedded loop, or RQ."""
