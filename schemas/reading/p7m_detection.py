"""Recognises a .p7m by its content, binary or as text, without loading an ASN.1 library."""

import binascii
import re

# A SEQUENCE of any length whose first item is the object identifier of CMS SignedData.
_SIGNED_DATA = re.compile(
    rb"\x30.{1,5}" + re.escape(bytes.fromhex("06092a864886f70d010702")), re.DOTALL
)
_BASE64 = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*+(?:-----BEGIN [A-Z0-9 #]++-----)?([A-Za-z0-9+/=\s]++)(?:-----END |\Z)"
)


def signed_data_bytes(content: bytes) -> bytes | None:
    """The envelope in binary, if the content is one: DER or BER, in base64 or PEM or neither."""
    binary = decoded_base64(content) or content
    return binary if _SIGNED_DATA.match(binary) else None


def decoded_base64(content: bytes) -> bytes | None:
    text = _BASE64.match(content)
    try:
        # Extra padding is ignored, and lets us recognise an envelope that was cut short.
        return binascii.a2b_base64(text[1] + b"==") if text else None
    except binascii.Error:
        return None
