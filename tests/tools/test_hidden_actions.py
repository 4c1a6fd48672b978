"""A control that shows only under the pointer meets the guards as any other."""

from tests.support.rules import code_of, context_of
from tests.support.snapshots import ref_in

PAGE = "<style>li:not(:hover) button { visibility: hidden }</style><h1>Inbox</h1><ul>" + "".join(
    f"<li>Mail {number} <button onclick=tell({number})><i>Delete for ever</i></button>" for number in (1, 2)
)


async def test_it_is_judged_by_the_words_that_it_has_when_shown(sessions, site):
    hands = await sessions(f"Look at {site.url}")
    page = await hands.open(PAGE)
    delete = ref_in(await hands("hover", ref=ref_in(page, "more-on-hover", 1)), "Delete")
    context_of(hands).guard.in_users_browser = True
    for target in (delete, 'button "Delete for ever" in "Mail 2"'):
        await hands("hover", ref='heading "Inbox"')
        assert code_of(await hands("click", ref=target)) == "approval_required"
    assert site.told == []
