"""HTTP: the API for accounting software, and the callback for SdI."""
