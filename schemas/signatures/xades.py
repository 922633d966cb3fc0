"""Verifies an enveloped XML signature with xmlsec, which may read nothing outside the file."""

import base64
import re
from datetime import datetime

import xmlsec
from asn1crypto import x509

from schemas.days import ROME
from schemas.faults import Fault, Unreadable
from schemas.format.model import SIGNATURE_NAMESPACE, SIGNATURE_TAG
from schemas.reading.p7m import DAMAGE
from schemas.signatures.signing import ALTERED, UNREADABLE, Signing, asn1_moment
from schemas.text import Text
from schemas.xml import Element, parse_xml

_DS = f"{{{SIGNATURE_NAMESPACE}}}"
# A signature has two or three references, with a transform or two each.
_MOST_STEPS = 20
_MOST_CERTIFICATES = 10

_OWN_FILE = re.compile(r"|#xpointer\(/\)")
_PART_OF_FILE = re.compile(r"#[\w.-]+")
_HARMLESS_TRANSFORMS = frozenset(
    {
        f"{SIGNATURE_NAMESPACE}enveloped-signature",
        "http://www.w3.org/2002/06/xmldsig-filter2",
        "http://www.w3.org/TR/1999/REC-xpath-19991116",
        *(
            f"http://www.w3.org/{canonicalisation}"
            for canonicalisation in (
                "TR/2001/REC-xml-c14n-20010315",
                "TR/2001/REC-xml-c14n-20010315#WithComments",
                "2001/10/xml-exc-c14n#",
                "2001/10/xml-exc-c14n#WithComments",
                "2006/12/xml-c14n11",
                "2006/12/xml-c14n11#WithComments",
            )
        ),
    }
)
# The usual ways to say "all but the signature". Any other expression could run for hours.
_SUBTRACT_SIGNATURE = re.compile(
    r"(/descendant::|//)(\w+:)?Signature|here\(\)/ancestor::(\w+:)?Signature(\[1])?"
)
_OUTSIDE_SIGNATURE = re.compile(r"not\(ancestor-or-self::(\w+:)?Signature\)")
# `_OUTSIDE_SIGNATURE` is tried on every node, in time that grows with the square of their number.
_MOST_NODES_TRIED = 6000

_NOT_ENVELOPED = Fault(
    "00102",
    cause=Text(
        "La firma XML non copre la fattura, oppure rimanda a dati esterni o a un foglio XSLT.",
        "The XML signature does not cover the invoice, or relies on outside data or on XSLT.",
    ),
    fix=Text("Firma in modalità XAdES enveloped.", "Sign in XAdES enveloped mode."),
)
_NOT_CHECKED = Fault("not_checked").warning(
    Text("Si tratta del filtro XPath della firma.", "It is the signature's XPath filter.")
)


def verify_xades(xml: bytes) -> Signing:
    """Raises `Unreadable` unless the signature matches."""
    root = parse_xml(xml, verbatim=True)
    signature = next(root.iterchildren(SIGNATURE_TAG))
    _refuse_reaching_out(signature)
    _refuse_slow_filters(root, signature)
    try:
        xmlsec.tree.add_ids(signature, ["Id"])
        certificates = signature.findall(f"{_DS}KeyInfo/{_DS}X509Data/{_DS}X509Certificate")
        # The signer's certificate may come with the rest of its chain, in any order.
        for element in certificates[:_MOST_CERTIFICATES]:
            certificate = base64.b64decode(_text(element))
            if _matches(signature, certificate):
                expiry = x509.Certificate.load(certificate).not_valid_after
                return Signing(_signing_time(signature), asn1_moment(expiry))
    except (*DAMAGE, xmlsec.Error) as error:
        raise Unreadable(UNREADABLE._replace(line=signature.sourceline)) from error
    raise Unreadable((ALTERED if certificates else UNREADABLE)._replace(line=signature.sourceline))


def _refuse_reaching_out(signature: Element) -> None:
    # Look at every depth, since xmlsec also follows the references of a Manifest.
    steps = list(signature.iter(f"{_DS}Reference", f"{_DS}Transform", "{*}XPath"))
    if len(steps) > _MOST_STEPS or not _signed_uris(signature):
        raise Unreadable(UNREADABLE)
    uris = [step.get("URI", "") for step in steps if step.tag == f"{_DS}Reference"]
    transforms = {step.get("Algorithm") for step in steps if step.tag == f"{_DS}Transform"}
    if not (
        all(_OWN_FILE.fullmatch(uri) or _PART_OF_FILE.fullmatch(uri) for uri in uris)
        and transforms <= _HARMLESS_TRANSFORMS
        and any(map(_OWN_FILE.fullmatch, _signed_uris(signature)))
    ):
        raise Unreadable(_NOT_ENVELOPED)


def _refuse_slow_filters(root: Element, signature: Element) -> None:
    for xpath in signature.iter("{*}XPath"):
        expression = _text(xpath)
        if xpath.get("Filter") == "subtract":
            quick = bool(_SUBTRACT_SIGNATURE.fullmatch(expression))
        else:
            small = root.xpath(f"count(//node()) + count(//@*) < {_MOST_NODES_TRIED}")
            quick = bool(_OUTSIDE_SIGNATURE.fullmatch(expression) and small)
        if not quick:
            raise Unreadable(_NOT_CHECKED)


def _matches(signature: Element, certificate: bytes) -> bool:
    context = xmlsec.SignatureContext()
    # With a key given, xmlsec does not look for one in KeyInfo, which could name a URL.
    context.key = xmlsec.Key.from_memory(certificate, xmlsec.constants.KeyDataFormatCertDer)
    try:
        context.verify(signature)
    except xmlsec.Error:
        return False
    return True


def _signing_time(signature: Element) -> datetime | None:
    for properties in signature.iter("{*}SignedProperties"):
        written = properties.find("{*}SignedSignatureProperties/{*}SigningTime")
        if written is not None and f"#{properties.get('Id')}" in _signed_uris(signature):
            moment = datetime.fromisoformat(_text(written))
            return moment if moment.tzinfo else moment.replace(tzinfo=ROME)
    return None


def _signed_uris(signature: Element) -> list[str]:
    return [each.get("URI", "") for each in signature.iterfind(f"{_DS}SignedInfo/{_DS}Reference")]


def _text(element: Element) -> str:
    return "".join(element.itertext()).strip()
