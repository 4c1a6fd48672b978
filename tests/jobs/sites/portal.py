"""A billing portal: cookie wall, password, one-time code in six boxes, and pages of invoices."""

import pyotp

from tests.support.site import Answer

from . import framed, posted, redirect

EMAIL, PASSWORD, SETUP_KEY = "ada@example.com", "c0rrect horse & stäple", "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP"
_PER_PAGE = 4
_LOGIN = """<h1>Sign in</h1><form method=post>
<label>Email <input name=email type=email autocomplete=username required></label>
<label>Password <input name=password type=password required></label><button>Sign in</button></form>
<div id=wall style="position:fixed; inset:0; z-index:9; background:#0008">
<div role=dialog aria-label="Cookies" style="position:absolute; bottom:0; width:100%; padding:2rem; background:white">
We use cookies. <button>Accept all</button> <button>Reject optional</button></div></div>
<script>wall.onclick = (event) => event.target.matches("button") && wall.remove()</script>"""
_CODE = """<h1>Two-step check</h1><form method=post><p>Enter the code from your authenticator app.</p>
<input type=hidden name=code><div id=boxes></div></form><script>
for (let n = 1; n <= 6; n++)
  boxes.insertAdjacentHTML("beforeend", `<input maxlength=1 size=1 inputmode=numeric aria-label="Digit ${n}">`);
boxes.oninput = ({ target }) => {
  target.nextElementSibling?.focus();
  const form = target.form;
  form.code.value = [...boxes.children].map((box) => box.value).join("");
  if (form.code.value.length === 6) form.submit();
};
</script>"""


def pdf(number):
    return f"%PDF-1.4\n% Invoice {number}\n%%EOF\n".encode()


class Portal:
    def __init__(self, site, count):
        self.numbers = [f"INV-{2040 - n}" for n in range(count)]
        self.fetched = []
        site.routes |= {
            "/login": self._login,
            "/code": self._needing("half", self._code),
            "/invoices": self._needing("whole", self._invoices),
            "/document": self._needing("whole", self._document),
        }

    def _needing(self, stage, page):
        return lambda visit: (
            page(visit) if visit.headers.get("Cookie") == f"in={stage}" else redirect("/login")
        )

    def _login(self, visit):
        if posted(visit) == {"email": EMAIL, "password": PASSWORD}:
            return redirect("/code", "in=half; HttpOnly")
        return framed("Sign in", _LOGIN)

    def _code(self, visit):
        if pyotp.TOTP(SETUP_KEY).verify(posted(visit).get("code"), valid_window=1):
            return redirect("/invoices", "in=whole; HttpOnly")
        return framed("Two-step check", _CODE)

    def _invoices(self, visit):
        page = int(visit.query.get("page", 1))
        rows = "".join(
            f"<tr><td>{number}<td>2025-{int(number[-2:]) % 12 + 1:02}-01<td>€{number[-2:]}.50<td>Paid"
            f'<td><a href="/document?id={number}" title="Download PDF"><svg width=16 height=16></svg></a>'
            for number in self.numbers[(page - 1) * _PER_PAGE : page * _PER_PAGE]
        )
        more = f'<a rel=next href="?page={page + 1}">Next</a>' * (page * _PER_PAGE < len(self.numbers))
        return framed(
            "Invoices",
            f"<h1>Invoices</h1><p>{len(self.numbers)} invoices</p><table><thead><tr><th>Number<th>Date<th>Total"
            f"<th>Status<th><span class=sr-only>Actions</span><tbody>{rows}</table>"
            f"<nav aria-label=Pages>Page {page} {more}</nav>",
        )

    def _document(self, visit):
        self.fetched.append(number := visit.query["id"])
        # As on many portals, every invoice has the same file name.
        saved = {
            "Content-Type": "application/pdf",
            "Content-Disposition": 'attachment; filename="invoice.pdf"',
        }
        return Answer(pdf(number), headers=saved)
