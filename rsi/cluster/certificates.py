"""The certificates by which a cluster's members know each other."""

import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from distributed import Security

from rsi.errors import UsageError
from rsi.settings.cluster import AUTHORITY, MEMBER

LIFETIME = timedelta(days=3650)
_CLOCK_SKEW = timedelta(days=1)

Key = ec.EllipticCurvePrivateKey


def make_certificates(folder: Path) -> None:
    """The authority's key is never stored, so nobody can admit a further member."""
    if taken := [path for path in (folder / AUTHORITY, folder / MEMBER) if path.exists()]:
        raise UsageError(f"{taken[0]} exists, and a cluster may rely on it; move it away first")
    authority, member = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    key = member.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / AUTHORITY).write_bytes(_certificate(authority, authority))
    (folder / MEMBER).touch(mode=0o600)
    (folder / MEMBER).write_bytes(key + _certificate(member, authority))


def credentials(folder: Path) -> Security:
    security = Security(
        require_encryption=True,
        tls_ca_file=str(folder / AUTHORITY),
        tls_client_cert=str(folder / MEMBER),
        tls_client_key=str(folder / MEMBER),
    )
    try:
        security.get_connection_args("client")
    except OSError as error:
        why = "one is not what it should be" if isinstance(error, ssl.SSLError) else error.strerror
        raise UsageError(
            f"cannot read {AUTHORITY} and {MEMBER} in {folder} ({why}); copy the cluster's "
            "there, or make a pair with `rsi cluster certificates`"
        ) from error
    return security


def dask_options(folder: Path) -> list[str]:
    """For `dask scheduler` and `dask worker`, whose status pages ask for no certificate."""
    tls = ["--tls-ca-file", str(folder / AUTHORITY), "--tls-cert", str(folder / MEMBER)]
    return [*tls, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def _certificate(holder: Key, authority: Key) -> bytes:
    def name(key: Key) -> x509.Name:
        role = "authority" if key is authority else "member"
        return x509.Name.from_rfc4514_string(f"CN=rsi cluster {role}")

    now = datetime.now(UTC)
    return (
        x509.CertificateBuilder()
        .subject_name(name(holder))
        .issuer_name(name(authority))
        .public_key(holder.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - _CLOCK_SKEW)
        .not_valid_after(now + LIFETIME)
        .add_extension(x509.BasicConstraints(holder is authority, None), critical=True)
        .sign(authority, hashes.SHA256())
        .public_bytes(Encoding.PEM)
    )
