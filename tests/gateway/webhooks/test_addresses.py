"""The guard as a pure function. Nothing here opens a connection or looks up a name."""

from ipaddress import ip_address, ip_network

import pytest

from gateway.errors import Unprocessable
from gateway.webhooks.addresses import Target, permits, require_possible, target_of

OFFICE = [ip_network("10.1.0.0/16")]


@pytest.mark.parametrize(
    "address",
    [
        *("0.0.0.0", "127.0.0.1", "10.0.0.1", "172.16.0.1", "192.168.1.1", "100.64.0.1"),
        *("169.254.0.1", "192.0.0.100", "198.18.0.1", "224.0.0.1", "255.255.255.255"),
        *("::", "::1", "fe80::1", "fd00::1", "fec0::1", "ff02::1", "ff0e::1", "2001:db8::1"),
        *("::ffff:127.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::", "2001::1"),
    ],
)
def test_an_address_that_is_not_public_is_refused_however_it_is_written(address):
    assert not permits(ip_address(address), True, OFFICE)


@pytest.mark.parametrize("address", ["93.184.215.14", "2a00:1450::1", "64:ff9b::93.184.215.14"])
def test_a_public_address_needs_https(address):
    assert permits(ip_address(address), True, [])
    assert not permits(ip_address(address), False, OFFICE)


@pytest.mark.parametrize("address", ["10.1.2.3", "::ffff:10.1.2.3"])
def test_the_allow_list_opens_its_networks_to_http_too(address):
    assert permits(ip_address(address), False, OFFICE)


@pytest.mark.parametrize(
    ("url", "code"),
    [
        ("ftp://example.com/", "bad_url"),
        ("example.com/hook", "bad_url"),
        ("https:///hook", "bad_url"),
        ("https://example.com:99999/", "bad_url"),
        ("https://a..example.com/", "bad_url"),
        ("https://[::1/", "bad_url"),
        ("https://me:pw@example.com/", "bad_url"),
        ("https://example.com/a\r\nX: y", "bad_url"),
        ("https://example.com/" + "a" * 2000, "bad_url"),
        ("https://10.0.0.1/", "address_not_allowed"),
        ("https://[::1]:8443/", "address_not_allowed"),
        ("http://example.com/", "address_not_allowed"),
    ],
)
def test_a_url_that_cannot_work_is_refused_on_registering(url, code):
    with pytest.raises(Unprocessable) as refusal:
        require_possible(url, [])
    assert refusal.value.code == code


def test_a_url_is_taken_apart():
    assert target_of("https://ERP.example.com") == Target(True, "erp.example.com", 443, "/")
    assert target_of("http://[fd00::1]:81/a?b=c#d") == Target(False, "fd00::1", 81, "/a?b=c")
