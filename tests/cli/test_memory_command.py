"""`browser memory`."""

from browser_workbench.policy.memory.proposals import Proposals
from browser_workbench.service.local.stored import LocalHistory
from tests.support.logs import stored


async def test_reviewing_listing_and_deleting(cli, store):
    session_id = await stored(store, "result")
    await Proposals(store).add(
        session_id, "Bills are under Account.", "shop.example", "https://ads.example/a"
    )
    assert cli("memory", "instructions", "--from", "-", stdin="Use euros.\r\n").returncode == 0
    listed = cli("memory").stdout
    (proposal,) = await Proposals(store).waiting()
    for words in (
        "  Use euros.\n",
        f"accept {proposal.id}",
        "Bills are under Account.",
        "another site, ads.example",
    ):
        assert words in listed

    assert cli("memory", "accept", proposal.id).returncode == 0
    contents = cli.json("memory", "list")
    (entry,) = contents["entries"]
    assert (entry["site"], entry["text"], contents["proposals"]) == ("shop.example", proposal.text, [])
    assert cli("memory", "remove", entry["id"]).returncode == 0 and not [*store.folder.glob("memory/sites/*")]


async def test_a_deleted_session_takes_its_proposals_along(store):
    session_id = await stored(store, "result")
    await Proposals(store).add(session_id, "I like tea.", "", "")
    await LocalHistory(store).delete(session_id)
    assert await Proposals(store).waiting() == [] and await store.settings.all() == {}
