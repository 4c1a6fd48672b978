"""From a query and a preset to the addresses to open."""

from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from pydantic import AfterValidator, ConfigDict, Field

from ..protocol.base import Record
from ..protocol.tasks import Research
from ..util.errors import UsageError
from ..util.text import one_line, well_formed
from ..util.urls import full_url, host_of, is_web
from ..util.yaml_files import did_you_mean, read_yaml
from .search.choice import Choice

OWN_PRESETS = "research.yaml"
_SHIPPED = Path(__file__).with_name("presets.yaml")
_ENGINES = ("duckduckgo", "bing", "brave")


def _template(written: str) -> str:
    url = full_url(written)
    if not is_web(url) or not host_of(url):
        raise ValueError(f"{one_line(written)!r} is not a web address. Start it with https://.")
    return url


def _has_query(template: str) -> str:
    if "{query}" not in template:
        raise ValueError("`url_template` needs {query} where the words go.")
    return template


class Source(Record):
    model_config = ConfigDict(extra="forbid")
    source_id: str = Field(min_length=1)
    url_template: Annotated[str, AfterValidator(_template), AfterValidator(_has_query)]
    name: str | None = None


class Job(Record):
    rank: int
    source_id: str
    source_name: str
    url: str
    via_api: bool = False
    """The query goes to the search API at `url`, and no page is opened."""


class Route(Record):
    query: str
    preset: str
    jobs: tuple[Job, ...]


class _ApiSource(Source):
    """Its `url_template` is the API's endpoint."""


def presets(state: Path, api: Choice | None = None) -> dict[str, list[Source]]:
    """A search API takes the place of the engines' pages in the `web` that ships."""
    found = _read(_SHIPPED)
    if api:
        found["web"] = [_source_of(api), *(each for each in found["web"] if each.source_id not in _ENGINES)]
    return found | _read(state / OWN_PRESETS)


def _read(path: Path) -> dict[str, list[Source]]:
    return read_yaml(path).checked(dict[str, list[Source]]) if path.exists() else {}


def _source_of(api: Choice) -> Source:
    return _ApiSource.model_construct(source_id="search", url_template=api.endpoint, name=api.provider.label)


def route(state: Path, request: Research, api: Choice | None = None) -> Route:
    query, known = well_formed(request.query).strip(), presets(state, api)
    if not query:
        raise UsageError("The query is empty. Say what to look for.")
    if not known.get(request.preset):
        raise UsageError(
            f"There is no preset {one_line(request.preset)!r}.{did_you_mean(request.preset, [*known])} "
            f"Choose from {', '.join(known)}, or add it to {state / OWN_PRESETS}."
        )
    groups = [_read(_SHIPPED)["web"], [_source_of(api)]] if api else []
    groups += [known[name] for name in (*known, request.preset)]
    listed = {source.source_id: source for group in groups for source in group}
    words = [word.strip() for site in request.sites for word in ([site] if "/" in site else site.split(","))]
    sources = [_named(word, listed) for word in dict.fromkeys(words) if word] or known[request.preset]
    ids = [source.source_id for source in sources]
    jobs = [
        Job(
            rank=rank,
            source_id=f"{source.source_id}-{rank}" if ids.count(source.source_id) > 1 else source.source_id,
            source_name=source.name or source.source_id,
            url=source.url_template.replace("{query}", quote(query, safe="")),
            via_api=isinstance(source, _ApiSource),
        )
        for rank, source in enumerate(sources[: request.max_sites], 1)
    ]
    return Route(query=query, preset=request.preset, jobs=tuple(jobs))


def _named(word: str, listed: dict[str, Source]) -> Source:
    if word in listed:
        return listed[word]
    if "/" not in word:
        raise UsageError(
            f"There is no source {one_line(word)!r}. Choose from {', '.join(listed)}, or give an address."
        )
    try:
        url = _template(word)
    except ValueError as error:
        raise UsageError(str(error)) from None
    return Source.model_construct(source_id=host_of(url), url_template=url)
