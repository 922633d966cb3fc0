"""The settings and the samples of `varco sandbox`."""
