"""A stand-in for SdI that speaks its protocols and keeps a ledger of what it issued."""

SERVICE_PATH = "/ricevi_file"
