"""The gateway's side of every channel: quotas, fetching, and the callback that SdI calls."""
