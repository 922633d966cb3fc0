"""Tells people what needs them, by mail or chat, with no monitoring stack."""
