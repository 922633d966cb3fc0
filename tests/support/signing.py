"""Signs bytes with throw-away certificates. CAdES is built without pyHanko, which verifies it."""

import hashlib
import threading
from datetime import UTC, datetime
from functools import cache

import xmlsec
from asn1crypto import cms, tsp
from asn1crypto import x509 as asn1_x509
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from lxml import etree
from lxml.builder import ElementMaker

# Wide enough apart that a test with any sensible clock can take the defaults.
SIGNED_AT = datetime(2020, 6, 1, 12, tzinfo=UTC)
VALID_FROM = datetime(2010, 1, 1, tzinfo=UTC)
VALID_UNTIL = datetime(2099, 1, 1, tzinfo=UTC)

DS = "http://www.w3.org/2000/09/xmldsig#"
FILTER2 = "http://www.w3.org/2002/06/xmldsig-filter2"
_XADES = "http://uri.etsi.org/01903/v1.3.2#"


_MAKING_KEY = threading.Lock()


def _key():
    """Threads that each made a key would leave a certificate that fits none of the signatures."""
    with _MAKING_KEY:
        return _made_key()


@cache
def _made_key():
    return rsa.generate_private_key(65537, 2048)


@cache
def certificate(valid_from=VALID_FROM, valid_until=VALID_UNTIL):
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Varco test signer")])
    builder = x509.CertificateBuilder(
        name, name, _key().public_key(), x509.random_serial_number(), valid_from, valid_until
    )
    return builder.sign(_key(), hashes.SHA256())


def sign_cades(
    content, *, signed_at=SIGNED_AT, valid_from=VALID_FROM, valid_until=VALID_UNTIL, sign=None
):
    """A DER .p7m. With `signed_at=None` it has no signing time. `sign` replaces RSA's usual way."""
    der = certificate(valid_from, valid_until).public_bytes(serialization.Encoding.DER)
    own = asn1_x509.Certificate.load(der)
    which = tsp.SigningCertificateV2({"certs": [{"cert_hash": hashlib.sha256(der).digest()}]})
    attributes = {
        "content_type": "data",
        "signing_time": signed_at and cms.Time({"utc_time": signed_at}),
        "message_digest": hashlib.sha256(content).digest(),
        "signing_certificate_v2": which,
    }
    signed = cms.CMSAttributes(
        [
            {"type": name, "values": [value]}
            for name, value in attributes.items()
            if value is not None
        ]
    )
    signer = {
        "version": "v1",
        "sid": {
            "issuer_and_serial_number": {"issuer": own.issuer, "serial_number": own.serial_number}
        },
        "digest_algorithm": {"algorithm": "sha256"},
        "signed_attrs": signed,
        "signature_algorithm": {"algorithm": "rsassa_pkcs1v15"},
        "signature": (sign or _sign)(signed.dump()),
    }
    signed_data = {
        "version": "v1",
        "digest_algorithms": [{"algorithm": "sha256"}],
        "encap_content_info": {"content_type": "data", "content": content},
        "certificates": [own],
        "signer_infos": [signer],
    }
    return cms.ContentInfo({"content_type": "signed_data", "content": signed_data}).dump()


def _sign(data):
    return _key().sign(data, padding.PKCS1v15(), hashes.SHA256())


def sign_without_null(data):
    """As older signers do it: the digest's algorithm has no parameters, where NULL is usual."""
    wrapped = bytes.fromhex("302f300b06096086480165030402010420") + hashlib.sha256(data).digest()
    padded = b"\0\1" + b"\xff" * (253 - len(wrapped)) + b"\0" + wrapped
    secret = _key().private_numbers()
    return pow(int.from_bytes(padded), secret.d, secret.public_numbers.n).to_bytes(256)


def cosigned(first, second):
    """The first envelope, with the second one's signer beside its own."""
    ours, theirs = (cms.ContentInfo.load(each)["content"] for each in (first, second))
    parts = {name: ours[name] for name in ("version", "digest_algorithms", "encap_content_info")}
    parts |= {name: [*ours[name], *theirs[name]] for name in ("certificates", "signer_infos")}
    return cms.ContentInfo({"content_type": "signed_data", "content": parts}).dump()


def as_chunked_ber(envelope, chunk_size=1000):
    """The same envelope as streaming signers write it: open lengths, the content in chunks."""

    def open_ended(tag, *parts):
        return bytes([tag, 0x80]) + b"".join(parts) + b"\0\0"

    outer = cms.ContentInfo.load(envelope)
    data = outer["content"]
    content = data["encap_content_info"]["content"].native
    chunks = (content[at : at + chunk_size] for at in range(0, len(content), chunk_size))
    string = open_ended(0x24, *(cms.OctetString(chunk).dump() for chunk in chunks))
    enclosed = open_ended(0x30, cms.ContentType("data").dump(), open_ended(0xA0, string))
    parts = [enclosed if name == "encap_content_info" else data[name].dump() for name in data]
    return open_ended(
        0x30, outer["content_type"].dump(), open_ended(0xA0, open_ended(0x30, *parts))
    )


def sign_xades(
    content, *, signed_at=SIGNED_AT, valid_from=VALID_FROM, valid_until=VALID_UNTIL, xpath=None
):
    """An enveloped signature. `xpath` is a filter to use instead of the usual transform."""
    root = etree.fromstring(content)
    algorithms, template = xmlsec.constants, xmlsec.template
    signature = template.create(
        root, algorithms.TransformInclC14N, algorithms.TransformRsaSha256, ns="ds"
    )
    root.append(signature)
    whole = template.add_reference(signature, algorithms.TransformSha256, uri="")
    transform = template.add_transform(whole, algorithms.TransformEnveloped)
    if xpath and xpath.startswith("not("):
        transform.set("Algorithm", algorithms.TransformXPath.href)
        etree.SubElement(transform, f"{{{DS}}}XPath").text = xpath
    elif xpath:
        transform.set("Algorithm", FILTER2)
        etree.SubElement(transform, f"{{{FILTER2}}}XPath", Filter="subtract").text = xpath
    template.add_reference(signature, algorithms.TransformSha256, uri="#properties")
    template.add_x509_data(template.ensure_key_info(signature))

    xades = ElementMaker(namespace=_XADES, nsmap={"xades": _XADES})
    time = [xades.SigningTime(signed_at.isoformat())] if signed_at else []
    properties = xades.SignedProperties(xades.SignedSignatureProperties(*time), Id="properties")
    etree.SubElement(signature, f"{{{DS}}}Object").append(xades.QualifyingProperties(properties))
    xmlsec.tree.add_ids(signature, ["Id"])

    pem = serialization.Encoding.PEM
    secret = _key().private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    key = xmlsec.Key.from_memory(secret, algorithms.KeyDataFormatPem)
    key.load_cert_from_memory(
        certificate(valid_from, valid_until).public_bytes(pem), algorithms.KeyDataFormatPem
    )
    context = xmlsec.SignatureContext()
    context.key = key
    context.sign(signature)
    return etree.tostring(root.getroottree(), xml_declaration=True, encoding="UTF-8")
