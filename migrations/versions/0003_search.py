"""Full-text search over what each session was asked, answered and visited. Triggers keep it in step with the log."""

from alembic import op

revision = "0003"
down_revision = "0002"

_SEARCHED = "('session.input', 'session.followup', 'session.done', 'browser.state')"


def _words_of(event: str) -> str:
    address = f"substr(json_extract({event}.payload, '$.url'), instr(json_extract({event}.payload, '$.url'), '://') + 3)"
    site = f"substr({address}, 1, instr({address}, '/') - 1)"
    text = f"coalesce(json_extract({event}.payload, '$.text'), json_extract({event}.payload, '$.result'), {site}, '')"
    return f"substr({text}, 1, 20000)"


_ADD = """ON CONFLICT (session_id) DO UPDATE SET text = text || char(10) || excluded.text
    WHERE instr(text, excluded.text) = 0"""
_INDEX = "INSERT INTO search_index (rowid, text) VALUES (new.id, new.text);"
_FORGET = "INSERT INTO search_index (search_index, rowid, text) VALUES ('delete', old.id, old.text);"


def upgrade() -> None:
    for statement in (
        """CREATE TABLE search_texts (
            id INTEGER PRIMARY KEY,
            session_id TEXT NOT NULL UNIQUE REFERENCES sessions (id) ON DELETE CASCADE,
            text TEXT NOT NULL)""",
        # Trigrams find any part of a word, and work for scripts that put no spaces between words.
        "CREATE VIRTUAL TABLE search_index USING fts5 (text, content=search_texts, content_rowid=id, tokenize=trigram)",
        f"CREATE TRIGGER search_added AFTER INSERT ON search_texts BEGIN {_INDEX} END",
        f"CREATE TRIGGER search_changed AFTER UPDATE ON search_texts BEGIN {_FORGET} {_INDEX} END",
        f"CREATE TRIGGER search_removed AFTER DELETE ON search_texts BEGIN {_FORGET} END",
        f"""CREATE TRIGGER search_event AFTER INSERT ON events WHEN new.type IN {_SEARCHED} BEGIN
            INSERT INTO search_texts (session_id, text) VALUES (new.session_id, {_words_of("new")}) {_ADD}; END""",
        f"""INSERT INTO search_texts (session_id, text)
            SELECT session_id, {_words_of("events")} FROM events WHERE type IN {_SEARCHED} ORDER BY rowid {_ADD}""",
    ):
        op.get_bind().exec_driver_sql(statement)
