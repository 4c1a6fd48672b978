import pytest

from browser_workbench.policy.private_network import address_objection

PRIVATE = [
    "127.0.0.1",
    "10.1.2.3",
    "172.16.0.1",
    "192.168.1.1",
    "100.64.0.1",
    "::1",
    "fd12::1",
    "::ffff:10.0.0.1",
]
CARRIED = ["64:ff9b::a00:1", "2002:a00:1::"]


@pytest.mark.parametrize("address", PRIVATE + CARRIED)
def test_a_private_address_needs_to_be_allowed(address):
    assert "private" in address_objection(address, private_allowed=False)
    assert address_objection(address, private_allowed=True) is None


@pytest.mark.parametrize(
    "address", ["169.254.1.1", "::ffff:169.254.1.1", "fe80::1", "0.0.0.0", "::", "224.0.0.1"]
)
def test_special_addresses_are_never_allowed(address):
    assert "never" in address_objection(address, private_allowed=True)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1"])
def test_a_public_address_is_allowed(address):
    assert address_objection(address, private_allowed=False) is None
