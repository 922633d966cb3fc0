"""A module for each duty. `jobs.schedule` says when it runs."""
