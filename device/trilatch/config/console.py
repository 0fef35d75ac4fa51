"""Where the web console listens."""

import ipaddress
from typing import Annotated

from msgspec import Meta

from trilatch.config.section import Section

Port = Annotated[int, Meta(ge=1, le=65_535)]


class ConsoleSettings(Section, frozen=True):
    """The web console. Its port stays closed until `trilatch console invite` has made the first operator."""

    address: Annotated[
        str,
        Meta(description='Where to listen; "0.0.0.0" is every network. Beyond loopback, it speaks only TLS.'),
    ] = "127.0.0.1"
    port: Annotated[Port, Meta(description="The TCP port.")] = 8421
    names: Annotated[
        tuple[str, ...],
        Meta(description="DNS names that it answers to, besides its addresses and the machine's own name."),
    ] = ()
    certificate: Annotated[
        str | None,
        Meta(
            description="A PEM file with the private key and the certificate chain, absolute or inside the site. "
            "Left out, the terminal signs its own.",
            examples=["door.pem"],
        ),
    ] = None

    def __post_init__(self) -> None:
        try:
            ipaddress.ip_address(self.address)
        except ValueError:
            raise ValueError(f'address {self.address!r} is not an IP address such as "0.0.0.0"') from None

    @property
    def tls(self) -> bool:
        return bool(self.certificate) or not ipaddress.ip_address(self.address).is_loopback
