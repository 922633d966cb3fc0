"""The usual design for such a gateway, which Varco's cost is measured against."""
