"""Which network addresses a request made from this machine may go to."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_TRANSLATED = ip_network("64:ff9b::/96")


def address_objection(written: str, *, private_allowed: bool) -> str | None:
    """Why this IP address may not be contacted. Makes no connection."""
    address = ip_address(written)
    if isinstance(address, IPv6Address):
        carried = IPv4Address(int(address) & 0xFFFFFFFF) if address in _TRANSLATED else None
        address = address.ipv4_mapped or address.sixtofour or carried or address
    # Cloud machines hand out their credentials at link-local addresses.
    if address.is_link_local or address.is_multicast or address.is_unspecified:
        return "is a link-local or special address, which is never fetched"
    if not address.is_global and not private_allowed:
        return "is a private address, which is fetched only when --allow-domain names its host"
    return None
