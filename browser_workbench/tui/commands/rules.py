"""/permissions, /secrets and /domains."""

from dataclasses import replace

from ...policy.password_managers.items import LABELS, reference_in
from ...policy.restrictions import DOMAIN_OPTIONS, domains_in, parse_domains
from ...policy.secrets import Secret, kind_named, new_secret
from ...protocol.options import KINDS
from ...service.client import Secrets
from ...util.errors import UsageError
from ..app import Command, Workbench
from ..menu import Row
from ..surfaces import Action, Field, Form, Picker

_LISTS = dict(zip(("allow", "block", "read-only", "ask"), DOMAIN_OPTIONS, strict=True))
_MEANINGS = {
    "allow": "visit only these sites",
    "block": "never contact",
    "read-only": "never click or type",
    "ask": "ask before each action",
}


async def permissions(app: Workbench, argument: str) -> None:
    while True:
        options = await app.client.settings.options(app.caller())
        rows = [
            Row(
                (kind, subject),
                " ".join(filter(None, (kind, subject))),
                KINDS.get(kind, "use that server's tools"),
                "always" if is_lasting else "for a session",
            )
            for kind, subject, is_lasting in await app.client.permissions.grants()
        ]
        mode = "unrestricted: nothing is asked" if options.dangerously_unrestricted else options.mode
        by_option = f" Granted by option or setting: {', '.join(options.allow)}." if options.allow else ""
        empty = "Nothing lasting has been granted. The agent asks each time."
        picked = await app.show(
            Picker("Permissions", rows, intro=f"Mode: {mode}.{by_option}", empty=empty, enter="revoke")
        )
        if not picked or picked.value is None:
            return
        await app.client.permissions.revoke(*picked.value)


async def secrets(app: Workbench, argument: str) -> None:
    vault = app.client.secrets(app.caller().environment)
    while True:
        rows = [Row(each, each.name, _where(each), each.use) for each in await vault.list()]
        adding = [Row("value", "Add a secret..."), Row("item", "Add from a password manager...")]
        intro = "The agent types these by name, on their own domain only, and never sees them."
        actions = [Action("ctrl+d", "remove"), Action("ctrl+o", "allow HTTP")]
        if not (picked := await app.show(Picker("Secrets", [*rows, *adding], intro=intro, actions=actions))):
            return
        secret = picked.value if isinstance(picked.value, Secret) else None
        if not picked.action:
            await app.show(
                _secret_form(vault, secret, bool(secret.item) if secret else picked.value == "item")
            )
        elif secret and picked.action == "allow HTTP":
            await app.show(_http_form(vault, secret))
        elif secret and await app.confirm("Remove this secret?", secret.name, yes="Remove"):
            await vault.remove(secret.name)


def _where(secret: Secret) -> str:
    manager = f"in {LABELS[secret.item.manager]}" if secret.item else ""
    parts = (", ".join(secret.domains), secret.username, manager, secret.http_host and "HTTP too")
    return " · ".join(filter(None, parts))


def _secret_form(vault: Secrets, old: Secret | None, is_item: bool) -> Form:
    async def store(values: dict[str, str]) -> None:
        kind = kind_named(values["kind"])
        secret = new_secret(values["name"], [values["domain"]], kind, values.get("username"))
        if old and (old.name, old.domains) == (secret.name, secret.domains):
            secret = replace(secret, http_host=old.http_host)
        if old and old.item and old.item.written == values["item"]:
            secret = replace(secret, username=old.username)
        if is_item:
            await vault.link(secret, reference_in(values["item"]))
        else:
            await vault.set(secret, values["value"])

    item = Field("item", "Item", old.item.written if old and old.item else "", "bitwarden:GitHub")
    account = Field("username", "User name", (old and old.username) or "", "if any", required=False)
    fields = [
        Field("name", "Name", old.name if old else "", "github"),
        Field("domain", "Domain", ", ".join(old.domains) if old else "", "github.com"),
        *([item] if is_item else [account, Field("value", "Value", masked=True)]),
        Field("kind", "Kind", old.kind if old else "password"),
    ]
    about_item = "The value stays in its item: 1password:NAME, op://VAULT/NAME or bitwarden:NAME. " * is_item
    intro = f"{about_item}The kind is password, any-field or totp."
    return Form("Set a secret", fields, intro=intro, check=store, compact=True)


def _http_form(vault: Secrets, secret: Secret) -> Form:
    async def store(values: dict[str, str]) -> None:
        await vault.allow_http(secret.name, values["host"])

    intro = "For an intranet host with no HTTPS. Anyone on that network can read what is typed there."
    example = f"{secret.domains[0]}:8080"
    field = Field(
        "host", "One host and its port, or nothing", secret.http_host or "", example, required=False
    )
    return Form(f"Allow {secret.name} over plain HTTP", [field], intro=intro, check=store)


async def domains(app: Workbench, argument: str) -> None:
    """`/domains block ads.example` does it at once."""
    if argument:
        rule, _, written = argument.partition(" ")
        if rule.lower() not in _LISTS or not written.strip():
            raise UsageError(f"Write /domains {'|'.join(_LISTS)} DOMAIN, or /domains alone.")
        await _change(app, rule.lower(), add=parse_domains(written))
        when = ", from the next task on" if rule.lower() == "allow" else ""
        app.notify(f"{written.strip()}: {_MEANINGS[rule.lower()]}{when}.")
        return
    while picked := await app.show(await _domain_picker(app)):
        if picked.value is None:
            continue
        rule, domain = picked.value
        if domain and picked.action:
            await _change(app, rule, remove=domain)
        elif not picked.action:

            async def add(values: dict[str, str], rule: str = rule) -> None:
                await _change(app, rule, add=parse_domains(values["domain"]))

            field = Field("domain", "Domain or address", placeholder="example.com")
            await app.show(Form(f"{rule.capitalize()}: {_MEANINGS[rule]}", [field], check=add))


async def _domain_picker(app: Workbench) -> Picker:
    options, stored = await app.client.settings.options(app.caller()), await app.client.settings.all()
    rows = [
        Row((rule, domain), domain, _MEANINGS[rule], rule)
        for rule, name in _LISTS.items()
        for domain in sorted({*getattr(options, name), *domains_in(stored, name)})
    ]
    rows += [Row((rule, None), f"Add to {rule}...", meaning) for rule, meaning in _MEANINGS.items()]
    intro = "Subdomains count, and a block wins. A session keeps its rules: after loosening one, start a new task."
    return Picker("Domains", rows, intro=intro, enter="add", actions=[Action("ctrl+d", "remove")])


async def _change(app: Workbench, rule: str, *, add: tuple[str, ...] = (), remove: str | None = None) -> None:
    name = _LISTS[rule]
    stored = domains_in(await app.client.settings.all(), name)
    if remove and remove not in stored:
        raise UsageError(f"{remove} comes from an option or a variable. Start the workbench without that.")
    # What an option gave holds for this workbench, and is not stored with the rest.
    by_option = {*getattr(await app.client.settings.options(app.caller()), name)} - {*stored}
    kept = sorted({*stored, *add} - {remove})
    await app.client.settings.set(name, kept)
    if by_option or name in app.given:
        app.given[name] = sorted({*domains_in(app.given, name), *by_option, *add} - {remove})
    await app.client.permissions.refresh()


COMMANDS = [
    Command("permissions", "See and revoke what the agent may do", permissions),
    Command("secrets", "Passwords that the agent can type but not see", secrets),
    Command("domains", "Allow or block sites", domains),
]
