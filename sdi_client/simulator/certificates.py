"""A throw-away authority and its certificates, made at first start."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from sdi_client.sdicoop.listener import SDI_SUBJECT
from sdi_client.sdicoop.transport import Credentials


@dataclass(frozen=True)
class Certificates:
    """Each certificate works both for a client and for a server on 127.0.0.1."""

    sdi: Credentials
    gateway: Credentials


def ensure_certificates(simulator_folder: Path) -> Certificates:
    folder = simulator_folder / "certificates"
    if not folder.exists():
        simulator_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # The set is renamed into place, so that a crash cannot leave half of it.
        with tempfile.TemporaryDirectory(dir=simulator_folder) as draft:
            _issue(Path(draft))
            try:
                Path(draft).rename(folder)
            except OSError:
                if not folder.exists():  # If it exists, another process has just made the set.
                    raise
    sdi, gateway = (
        Credentials(folder / f"{name}.pem", folder / f"{name}.key", folder / "ca.pem")
        for name in ("sdi", "gateway")
    )
    return Certificates(sdi, gateway)


def sandbox_signing_key(simulator_folder: Path) -> bytes:
    """A PKCS#12 file with no password, whose certificate SdI would never trust."""
    from cryptography.hazmat.primitives.asymmetric import rsa

    from sdi_client.simulator.authority import certify

    file = simulator_folder / "signer.p12"
    if not file.exists():
        signer = certify("Varco sandbox signer", key=rsa.generate_private_key(65537, 2048))
        with tempfile.NamedTemporaryFile(dir=simulator_folder, delete=False) as draft:
            draft.write(signer.as_pkcs12())
        Path(draft.name).rename(file)
    return file.read_bytes()


def _issue(folder: Path) -> None:
    import trustme  # Slow to import, and needed once.

    authority = trustme.CA(organization_name="Varco sandbox")
    authority.cert_pem.write_to_path(str(folder / "ca.pem"))
    certificates = {
        "sdi": authority.issue_cert(
            "127.0.0.1",
            "localhost",
            common_name=SDI_SUBJECT["commonName"],
            organization_name=SDI_SUBJECT["organizationName"],
            organization_unit_name=SDI_SUBJECT["organizationalUnitName"],
        ),
        "gateway": authority.issue_cert("127.0.0.1", "localhost", common_name="SDI-01234560017"),
    }
    for name, certificate in certificates.items():
        certificate.cert_chain_pems[0].write_to_path(str(folder / f"{name}.pem"))
        (folder / f"{name}.key").touch(mode=0o600)
        certificate.private_key_pem.write_to_path(str(folder / f"{name}.key"))
