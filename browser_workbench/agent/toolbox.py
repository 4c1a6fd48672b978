"""Which tools the model is offered. Rarer groups wait behind `load_tools`, so that every request stays small."""

from collections.abc import Iterable

from ..protocol.actions import Arguments
from ..protocol.messages import ToolDefinition
from ..protocol.refusals import Refusal
from ..protocol.replies import Reply
from ..tools.dispatcher import Dispatcher
from ..tools.tool import AnyTool, Tool, ToolContext
from ..util.bundled import bundled, prompt
from ..util.text import one_line

_ALWAYS = ("page", "code", "routines", "core")


class LoadTools(Arguments):
    tool = "load_tools"
    group: str


class Toolbox:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._loaded = list(_ALWAYS)
        self._vision = True
        self._loader: tuple[dict[str, list[str]], ToolDefinition] | None = None
        dispatcher.add([Tool(LoadTools, self._load)])

    def load_groups_of(self, names: Iterable[str]) -> None:
        """A tool that is called by name brings its group along."""
        for name in names:
            if (tool := self._dispatcher.tools.get(name)) and tool.group not in self._loaded:
                self._loaded.append(tool.group)

    def offered(self, *, vision: bool) -> tuple[ToolDefinition, ...]:
        self._vision = vision
        tools = [tool for tool in self._usable() if tool.name != LoadTools.tool]
        offered = [tool.definition for group in self._loaded for tool in tools if tool.group == group]
        groups = self._groups()
        if groups and (self._loader is None or self._loader[0] != groups):
            self._loader = (groups, _describe_loader(groups))
        return (*offered, self._loader[1]) if groups and self._loader else tuple(offered)

    def _usable(self) -> list[AnyTool]:
        approver = self._dispatcher.context.approver
        return [
            tool
            for tool in self._dispatcher.tools.values()
            if tool.is_offered
            and (self._vision or not tool.needs_vision)
            and (tool.permission is None or approver.may_get(tool.permission))
        ]

    def _groups(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for tool in self._usable():
            if tool.group not in _ALWAYS:
                groups.setdefault(tool.group, []).append(tool.name)
        return groups

    async def _load(self, context: ToolContext, wanted: LoadTools) -> Reply:
        groups = self._groups()
        if wanted.group not in groups:
            raise Refusal("invalid_arguments", f"there is no such group. Use one of: {', '.join(groups)}.")
        self.load_groups_of(groups[wanted.group])
        return Reply.plain(
            f"You now have: {', '.join(groups[wanted.group])}.", f"Loaded the {wanted.group} tools"
        )


def _describe_loader(groups: dict[str, list[str]]) -> ToolDefinition:
    described = {path.stem for path in (bundled("prompts") / "groups").glob("*.md")}
    lines = [
        f"- {group}: {prompt(f'groups/{group}') if group in described else one_line(', '.join(names), 300)}"
        for group, names in groups.items()
    ]
    return ToolDefinition(
        name=LoadTools.tool,
        description="\n".join([prompt("tools/load_tools"), *lines]),
        parameters={
            "type": "object",
            "properties": {"group": {"type": "string", "enum": list(groups)}},
            "required": ["group"],
        },
    )
