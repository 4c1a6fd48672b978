"""A site for members, whose sessions a test can end, and a person who signs in to it."""

import itertools
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl

from .site import Answer

FORM = """<h1>Sign in</h1><form method=post action=/login><label>Name <input name=name value=ada></label>
<label>Password <input name=password type=password></label><button>Sign in</button></form>"""
# Only a person sees a window.
_PERSON = "<script>navigator.userAgent.includes('Headless') || document.forms[0].submit()</script>"
_HOME = (
    "<h1>Welcome</h1><script>localStorage.token = 'kept'; sessionStorage.tab = 'kept'; tell('in')</script>"
)
_numbers = itertools.count()


class Members:
    """While `signs_in`, whoever is shown the sign-in page in a window sends its form."""

    def __init__(self, site):
        self.site, self.sessions, self.posted, self.signs_in = site, set(), [], True
        site.routes["/login"] = self._login
        self.page("/home", _HOME)
        self.page(
            "/who", "<h1>Member</h1><p id=stored><script>document.write(localStorage.token)</script></p>"
        )

    def page(self, path, answer, *, refusal=None):
        def guarded(visit):
            cookie = SimpleCookie(visit.headers.get("Cookie", "")).get("session")
            if not (cookie and cookie.value in self.sessions):
                return refusal or Answer(status=303, headers={"Location": "/login"})
            if visit.method == "POST":
                self.posted.append(dict(parse_qsl(visit.body.decode())))
            return answer(visit) if callable(answer) else answer

        self.site.routes[path] = guarded
        return self.site.url + path

    @property
    def sign_ins(self):
        """How many have been carried through to the page that follows."""
        return self.site.told.count("in")

    def _login(self, visit):
        if visit.method == "GET":
            return FORM + _PERSON * self.signs_in
        self.sessions.add(value := f"cookie-value-{next(_numbers)}")
        return Answer(status=303, headers={"Location": "/home", "Set-Cookie": f"session={value}; HttpOnly"})
