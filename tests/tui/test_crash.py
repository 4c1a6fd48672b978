"""A crash of the workbench reaches the error log."""

import pytest

from browser_workbench.tui.app import Workbench
from tests.support.waiting import until


@pytest.mark.parametrize("place", ["handler", "worker"])
async def test_a_crash_is_logged_once_with_its_cause(place, caplog):
    async def fail():
        raise LookupError("no such row")

    app = Workbench(given={})
    with pytest.raises(Exception, match="no such row"):
        async with app.run_test():
            app.bell()
            app.call_later(fail) if place == "handler" else app.run_worker(fail())
            await until(lambda: app.return_code)
    (record,) = [each for each in caplog.records if each.getMessage() == "The workbench crashed"]
    assert "LookupError: no such row" in caplog.handler.format(record)
