from tests.support.pec import dovecot, provider

__all__ = ["dovecot", "provider"]
