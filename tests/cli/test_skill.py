import pytest

from browser_workbench.cli.commands.shell import Target, install
from browser_workbench.util.errors import UsageError


def test_the_skill_is_installed_and_an_edited_copy_is_kept(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    claude, codex = (tmp_path / home / "skills/browser-workbench/SKILL.md" for home in (".claude", ".agents"))
    assert cli("skill", "install", "--target", "codex").stdout == f"{codex}\n"
    assert codex.read_text().startswith("---\nname: browser-workbench\ndescription: ")
    install(Target.CODEX)
    codex.write_text("Mine")
    with pytest.raises(UsageError, match="--force"):
        install(Target.BOTH)
    assert (codex.read_text(), claude.exists()) == ("Mine", False)
    install(Target.BOTH, force=True)
    assert claude.read_text() == codex.read_text() != "Mine"
