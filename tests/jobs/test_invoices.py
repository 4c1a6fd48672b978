"""Fetch every invoice from a portal with a login and a one-time code."""

import json
import re
from pathlib import Path

from tests.jobs.model import refs_in
from tests.jobs.sites.portal import EMAIL, PASSWORD, SETUP_KEY, Portal, pdf
from tests.support.chat import call
from tests.support.snapshots import ref_in


def fetch_invoices(url):
    page = yield call("navigate", url=url)
    page = yield call("click", ref=ref_in(page, "Reject optional"))
    page = yield [
        call("type", ref=ref_in(page, 'textbox "Email"'), text=EMAIL),
        call("type", ref=ref_in(page, 'textbox "Password"'), text="<secret>billing</secret>", submit=True),
    ]
    page = yield call("type", ref=ref_in(page, "Digit 1"), text="<secret>billing_code</secret>")
    stated, saved = int(re.search(r"(\d+) invoices", page)[1]), 0
    while True:
        replies = yield [call("click", ref=ref) for ref in refs_in(page, "Download PDF")]
        saved += len(re.findall("^download: ", replies, re.MULTILINE))
        if not (onward := refs_in(page, 'link "Next"')):
            break
        page = yield call("click", ref=onward[0])
    yield call("done", result=f"Saved {saved} of {stated} invoices.")


def test_every_invoice_is_fetched_and_no_secret_is_seen(cli, model, chat, site, keep_secret, tmp_path):
    portal = Portal(site, 10)
    keep_secret("billing", PASSWORD)
    keep_secret("billing_code", SETUP_KEY, "--totp")
    url = f"{site.url}/invoices"
    summary = model.finish(cli, fetch_invoices(url), f"Fetch every invoice of {EMAIL} from {url}")

    assert summary["result"] == "Saved 10 of 10 invoices."
    assert [Path(path).read_bytes() for path in summary["files"]] == [*map(pdf, portal.numbers)]
    assert [Path(path).name for path in summary["files"][:2]] == ["invoice.pdf", "invoice (INV-2039).pdf"]
    assert "Clicked Download PDF (INV-2031)" in cli("show", "last").stdout
    assert portal.fetched == portal.numbers
    assert "<secret>billing_code</secret>" in str(chat.requests[0]), "the model is told what it may type"
    seen = json.dumps([chat.requests, cli.events()], ensure_ascii=False)
    assert (PASSWORD in seen, SETUP_KEY in seen) == (False, False)
