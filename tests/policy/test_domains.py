"""Domain matching: no spelling of an address changes the verdict."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from browser_workbench.policy.naming import sites_named
from browser_workbench.policy.restrictions import Restrictions, parse_domains
from browser_workbench.util.errors import UsageError
from browser_workbench.util.urls import domain_named, host_of

seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)
labels = st.text("abcxyz019éüя", min_size=1, max_size=6)
domains = st.builds("{}.{}".format, labels, st.sampled_from(["test", "co.uk", "рф"]))


@st.composite
def address_of(draw, host):
    def any_of(*choices):
        return draw(st.sampled_from(choices))

    spelled = any_of(
        host, host.upper(), host.encode("idna").decode(), host.replace(".", "。"), host.replace(".", "%2E")
    )
    return "".join(
        [
            any_of("http://", "https://", "HTTPS://", " https://"),
            any_of("", "me@", "good.example:pass@", "a@good.example@"),
            spelled + any_of("", "."),
            any_of("", ":443", ":8080"),
            any_of("", "/", "/@good.example", "?to=good.example", "#@good.example", "\\@good.example"),
        ]
    )


def passes(url, **options):
    rules = Restrictions()
    rules.tighten(options)
    return rules.objection(host_of(url)) is None


@seeded
@given(domains, st.lists(labels, max_size=2), st.data())
def test_a_rule_covers_its_domain_and_subdomains_however_either_is_written(domain, subdomains, data):
    rule = data.draw(
        st.sampled_from([domain, f"*.{domain}", f".{domain}", f"{domain.upper()}.:80"]) | address_of(domain)
    )
    url = data.draw(address_of(".".join([*subdomains, domain])))
    assert passes(url, allow_domain=[rule])
    assert not passes(url, block_domain=[rule])
    assert not passes(url, allow_domain=[url], block_domain=[rule]), "a block wins"
    assert not passes(url, allow_domain=["good.example"])


@seeded
@given(domains, labels, st.data())
def test_a_look_alike_is_not_covered(domain, extra, data):
    host = data.draw(st.sampled_from([extra + domain, f"{extra}-{domain}", f"{domain}.{extra}.example"]))
    url = data.draw(address_of(host))
    assert not passes(url, allow_domain=[domain])
    assert passes(url, block_domain=[domain])


@seeded
@given(st.text() | st.text("ab1.:/@[]%*\\ é"))
def test_any_text_gives_one_settled_domain_or_a_value_error(written):
    try:
        domain = domain_named(written)
    except ValueError:
        assume(False)
    assert domain.isascii() and domain_named(domain) == domain


@pytest.mark.parametrize("host", ["127.1", "2130706433", "0x7f.0.0.1", "0177.0.0.1", "[::ffff:127.0.0.1]"])
def test_a_number_is_the_address_that_a_browser_would_take_it_for(host):
    assert not passes(f"http://{host}/", block_domain=["127.0.0.1"])


def test_a_list_is_read_as_people_type_it():
    typed = " Example.com,https://www.bücher.example/a?b  <shop.test>, ::1,"
    assert parse_domains(typed) == ("example.com", "www.xn--bcher-kva.example", "shop.test", "[::1]")
    for wrong in ("*", "shop.*", "http://", "a..b"):
        with pytest.raises(UsageError, match="is not a domain"):
            parse_domains(wrong)


def test_a_later_allow_list_cannot_widen_an_earlier_one():
    rules = Restrictions()
    for allowed in (["a.test"], [], ["a.test", "b.test"]):
        rules.tighten({"allow_domain": allowed})
    assert rules.objection("a.test") is None and rules.objection("b.test")


def test_the_users_words_name_sites_but_not_mail_addresses_or_paths():
    words = """Compare mail.example.co.uk with (https://Shop.test/go/inner.test?u=query.test), then me.github.io.
        Write to first.last@post.test."""
    assert sites_named(words) == {"example.co.uk", "shop.test", "me.github.io"}
