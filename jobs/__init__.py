"""The background duties, and the two ways to run them: an embedded loop, or RQ."""
