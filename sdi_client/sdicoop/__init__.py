"""SdICoop: SOAP with MTOM over mutual TLS, in both directions."""
