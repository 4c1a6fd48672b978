import pytest

from tests.support.forms import Forms, fill_in_the_form


@pytest.fixture
def forms(site, chat):
    chat.next_turn = fill_in_the_form
    made = Forms(site)
    made.chat_url = chat.url
    yield made
    made.release.set()
