"""The gateway: use cases at the top, over a pure domain and a store that holds all SQL."""
