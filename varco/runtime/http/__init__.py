"""The server of the API and the console."""
