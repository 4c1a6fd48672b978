"""Flows to record, and ways in which their pages then change.

Every control tells the site who it is, so a replay is right only if the site hears the same things.
An element marked `data-aim` is one that the flow needs; `data-order` marks a list that may be reordered.
"""

# ruff: noqa: E501

from dataclasses import dataclass, field

from .site import Answer


@dataclass
class Flow:
    page: str
    steps: list[tuple]
    """Each is a tool, words of the line to act on (or those and its number among such lines), and arguments."""
    others: dict = field(default_factory=dict)
    secret: str | None = None


def button(label, told, aim=False, extra=""):
    return f"""<button class="btn" {"data-aim" * aim} onclick="tell('{told}');{extra}">{label}</button>"""


def text_field(label, name, aim=True, kind="text"):
    return f'<p class="field"><label for="{name}">{label}</label> <input id="{name}" name="{name}" type="{kind}" {"data-aim" * aim}></p>'


def sends(*names, label="Save"):
    values = ", ".join(f"$('[name={name}]').value" for name in names)
    return f"""<button class="btn" data-aim onclick="tell([{values}]); $('output').textContent = 'Saved'">{label}</button><output></output>"""


def table(heads, rows):
    body = "".join("<tr class=line>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return f"<table><thead><tr>{''.join(f'<th>{head}</th>' for head in heads)}</tr></thead><tbody data-order>{body}</tbody></table>"


def listed(items, template, wanted):
    return "<div data-order>" + "".join(template(item, item == wanted) for item in items) + "</div>"


def download(visit):
    return Answer(
        visit.query["n"], headers={"Content-Disposition": f"attachment; filename={visit.query['n']}.txt"}
    )


PEOPLE = ["Ann Lee", "Ann", "Bo Chan", "Cy Diaz"]
GOODS = ["Desk lamp", "Desk", "Floor lamp", "Chair"]
INVOICES = ["INV-20", "INV-204", "INV-2040", "INV-31"]
CONTACT = (
    "<div data-order>"
    + text_field("Name", "name")
    + text_field("Nickname", "nick", False)
    + text_field("Email", "email")
    + "</div>"
)
CONTACT += sends("name", "nick", "email")
FILL_CONTACT = [
    ("type", '"Name"', {"text": "Ada"}),
    ("type", '"Email"', {"text": "ada@example.com"}),
    ("click", '"Save"', {}),
]

FLOWS = {
    "form": Flow(CONTACT, FILL_CONTACT),
    "unlabelled fields": Flow(
        listed(
            ["City", "Street"],
            lambda n, aim: f"<div class=pair><span>{n}</span><input name={n} {'data-aim' * aim}></div>",
            "Street",
        )
        + sends("City", "Street"),
        [("type", ("textbox", 1), {"text": "Elm Row"}), ("click", '"Save"', {})],
    ),
    "twin fieldsets": Flow(
        listed(
            ["Billing", "Shipping"],
            lambda n, aim: f"<fieldset><legend>{n}</legend>{text_field('Zip', n, aim)}</fieldset>",
            "Shipping",
        )
        + sends("Billing", "Shipping"),
        [("type", ('textbox "Zip"', 1), {"text": "94110"}), ("click", '"Save"', {})],
    ),
    "twin headings": Flow(
        listed(
            ["Profile", "Alerts"],
            lambda n, aim: (
                f"<section><h2>{n}</h2><p>Change these settings.</p>{button('Edit', n, aim)}</section>"
            ),
            "Alerts",
        ),
        [("click", ('"Edit"', 1), {})],
    ),
    "select": Flow(
        "<label>Size <select name=size data-aim><option>Small<option>Large</select></label>" + sends("size"),
        [("select", '"Size"', {"values": ["Large"]}), ("click", '"Save"', {})],
    ),
    "checkboxes in rows": Flow(
        table(
            ["Pick", "Person"],
            [
                [f"""<input type=checkbox {"data-aim" * (n == "Ann")} onclick="tell('{n}')">""", n]
                for n in PEOPLE
            ],
        ),
        [("click", ("checkbox", 1), {})],
    ),
    "radio groups": Flow(
        listed(
            ["Smoker", "Insured"],
            lambda n, aim: (
                f"<fieldset><legend>{n}</legend>"
                + "".join(
                    f"""<label><input type=radio name={n} {"data-aim" * (aim and a == "Yes")} onclick="tell('{n} {a}')">{a}</label>"""
                    for a in ("Yes", "No")
                )
                + "</fieldset>"
            ),
            "Insured",
        ),
        [("click", ('radio "Yes"', 1), {})],
    ),
    "lookalike rows": Flow(
        table(
            ["Invoice", "Amount", "Action"],
            [[n, "$10.00", button("Pay", n, n == "INV-204")] for n in INVOICES],
        ),
        [("click", ('"Pay"', 1), {})],
    ),
    "rows that differ in two columns": Flow(
        table(
            ["Who", "Month", "Action"],
            [
                [w, m, button("Approve", w + m, (w, m) == ("Ann", "May"))]
                for w in ("Ann", "Bo")
                for m in ("April", "May")
            ],
        ),
        [("click", ('"Approve"', 1), {})],
    ),
    "lookalike columns": Flow(
        table(
            ["Room", "Monday", "Tuesday"],
            [
                [r, *(button("Book", r + d, r + d == "102Tue") for d in ("Mon", "Tue"))]
                for r in ("101", "102")
            ],
        ),
        [("click", ('"Book"', 3), {})],
    ),
    "cards": Flow(
        listed(
            GOODS,
            lambda n, aim: (
                f"<div class=card><h3>{n}</h3><div class=foot><span>$5.00</span>{button('Add', n, aim)}</div></div>"
            ),
            "Desk",
        ),
        [("click", ('"Add"', 1), {})],
    ),
    "two plain cards": Flow(
        listed(GOODS[:2], lambda n, aim: f"<div><span>{n}</span>{button('Remove', n, aim)}</div>", "Desk"),
        [("click", ('"Remove"', 1), {})],
    ),
    "clickable items": Flow(
        listed(
            PEOPLE,
            lambda n, aim: (
                f"""<div class=item style="cursor:pointer" {"data-aim" * aim} onclick="tell('{n}')">{n}</div>"""
            ),
            "Ann",
        ),
        [("click", (": Ann", 1), {})],
    ),
    "icon buttons": Flow(
        table(
            ["Person", "Action"],
            [
                [
                    n,
                    f"""<button title=Delete {"data-aim" * (n == "Ann")} onclick="tell('{n}')"><svg width=9 height=9></svg></button>""",
                ]
                for n in PEOPLE
            ],
        ),
        [("click", ('"Delete"', 1), {})],
    ),
    "nested comments": Flow(
        f"<ul data-order><li>First post {button('Reply', 'first', True)}<ul><li>An answer {button('Reply', 'answer')}</ul><li>Second post {button('Reply', 'second')}</ul>",
        [("click", '"Reply"', {})],
    ),
    "frame": Flow(
        button("Save", "outer") + "<iframe title=Contact src=/inner height=300></iframe>",
        [*FILL_CONTACT[:2], ("click", ('"Save"', 1), {})],
        {"/inner": CONTACT},
    ),
    "twin frames of another site": Flow(
        "<div data-order><iframe src={other}/left></iframe><iframe src={other}/right></iframe></div>",
        [("click", ('"Vote"', 1), {})],
        {"/left": button("Vote", "left"), "/right": button("Vote", "right", True)},
    ),
    "shadow root": Flow(
        button("Cancel", "cancel")
        + f"<x-box data-aim><template shadowrootmode=open>{button('Accept', 'accept')}</template></x-box>",
        [("click", '"Accept"', {})],
    ),
    "login": Flow(
        f"""<form action=/home method=post onsubmit="tell([this.user.value, this.word.value])"><div data-order>{text_field("User name", "user")}
        {text_field("Password", "word", kind="password")}</div><button data-aim>Sign in</button></form>""",
        [
            ("type", '"User name"', {"text": "ada"}),
            ("type", '"Password"', {"text": "<secret>portal</secret>"}),
            ("click", '"Sign in"', {}),
            ("click", '"Renew"', {}),
        ],
        {"/home": button("Renew", "renew", True)},
        secret="portal",
    ),
    "upload": Flow(
        listed(
            ["Photo", "Receipt"],
            lambda n, aim: (
                f"""<p><label>{n} <input type=file {"data-aim" * aim} onchange="tell('{n} ' + this.files[0].name)"></label></p>"""
            ),
            "Receipt",
        ),
        [("upload", '"Receipt"', {"paths": ["receipt.txt"]})],
    ),
    "download": Flow(
        table(
            ["Invoice", "File"],
            [
                [
                    n,
                    f"""<a href="/file?n={n}" {"data-aim" * (n == "INV-204")} onclick="tell('{n}')">PDF</a>""",
                ]
                for n in INVOICES
            ],
        ),
        [("click", ('"PDF"', 1), {})],
        {"/file": download},
    ),
    "confirm dialog": Flow(
        table(
            ["Person", "Action"],
            [
                [
                    n,
                    f"""<button {"data-aim" * (n == "Ann")} onclick="confirm('Remove {n}?') && tell('{n}')">Remove</button>""",
                ]
                for n in PEOPLE
            ],
        ),
        [("click", ('"Remove"', 1), {}), ("dialog", None, {"accept": True})],
    ),
    "modal": Flow(
        button("Delete", "open", False, "$('dialog').showModal()")
        + f"<dialog aria-label='Are you sure'>{button('Delete', 'sure', True)}</dialog>",
        [("click", '"Delete"', {}), ("click", ('button "Delete"', -1), {})],
    ),
    "slow second page": Flow(
        f"<a href='/next?delay=300' data-aim>Continue</a> {button('Finish', 'early')}",
        [("click", '"Continue"', {}), ("click", '"Finish"', {})],
        {"/next": button("Finish", "finish", True)},
    ),
    "popup": Flow(
        f"<a href=/next target=_blank data-aim>Terms</a> {button('Agree', 'early')}",
        [
            ("click", '"Terms"', {}),
            ("tabs", None, {"action": "switch", "tab": "t2"}),
            ("click", '"Agree"', {}),
        ],
        {"/next": button("Agree", "agree", True)},
    ),
    "rows made of boxes": Flow(
        "<div class=head><div>Invoice</div><div>State</div></div>"
        + listed(
            INVOICES,
            lambda n, aim: (
                f"<div class=tr><div class=td><span>{n}</span></div><div class=td>Open</div><div class=td><div>{button('Void', n, aim)}</div></div></div>"
            ),
            "INV-204",
        ),
        [("click", ('"Void"', 1), {})],
    ),
    "a row's menu": Flow(
        table(
            ["Person", "More"],
            [
                [
                    n,
                    f"""<button aria-label=Actions {"data-aim" * (n == "Ann")} onclick="who = '{n}'; $('[role=menu]').hidden = false">⋮</button>""",
                ]
                for n in PEOPLE
            ],
        )
        + """<div role=menu hidden data-order><button role=menuitem onclick="tell('edit ' + who)">Edit</button><button role=menuitem onclick="tell('drop ' + who)">Delete</button></div>""",
        [("click", ('"Actions"', 1), {}), ("click", '"Delete"', {})],
    ),
    "suggestions": Flow(
        """<input role=combobox aria-label=Owner oninput="$('ul').hidden = false"><ul role=listbox hidden data-order>"""
        + "".join(
            f"""<li role=option {"data-aim" * (n == "Ann")} onclick="tell('{n}')">{n}</li>""" for n in PEOPLE
        )
        + "</ul>",
        [("type", '"Owner"', {"text": "An"}), ("click", 'option "Ann"', {})],
    ),
    "quantities in cards": Flow(
        listed(
            GOODS,
            lambda n, aim: (
                f"""<div class=card><img alt='' width=9 height=9><a href=/p>{n}</a><div><input type=number aria-label=Quantity {"data-aim" * aim} onchange="tell('{n} ' + this.value)"></div></div>"""
            ),
            "Desk",
        ),
        [("type", ('"Quantity"', 1), {"text": "3", "submit": True})],
    ),
    "links in sentences": Flow(
        listed(
            ["To keep your plan", "To end your plan"],
            lambda n, aim: (
                f"""<p>{n}, click <a href=# {"data-aim" * aim} onclick="tell('{n}')">here</a>.</p>"""
            ),
            "To keep your plan",
        ),
        [("click", '"here"', {})],
    ),
    "the same row in two tables": Flow(
        listed(
            ["Staging", "Production"],
            lambda n, aim: (
                f"<div><h2>{n}</h2>{table(['Service', 'Action'], [[s, button('Restart', n + s, aim and s == 'api')] for s in ('api', 'web')])}</div>"
            ),
            "Staging",
        ),
        [("click", '"Restart"', {})],
    ),
    "switches": Flow(
        listed(
            ["Email me", "Text me", "Call me"],
            lambda n, aim: (
                f"""<div class=setting><div><b>{n}</b><p>When a bill is due.</p></div><button role=switch aria-checked=false {"data-aim" * aim} style="width:30px;height:20px" onclick="this.ariaChecked = true; tell('{n}')"></button></div>"""
            ),
            "Text me",
        ),
        [("click", ("switch", 1), {})],
    ),
    "a button before its words": Flow(
        listed(
            GOODS, lambda n, aim: f"<div class=line>{button('Pick', n, aim)}<span>{n}</span></div>", "Desk"
        ),
        [("click", ('"Pick"', 1), {})],
    ),
    "two calendars": Flow(
        listed(
            ["March", "April"],
            lambda n, aim: (
                f"<table role=grid><caption>{n}</caption>"
                + "".join(
                    "<tr>" + "".join(f"<td>{button(d, f'{n} {d}', aim and d == 5)}" for d in week)
                    for week in ((1, 2, 3), (4, 5, 6))
                )
                + "</table>"
            ),
            "April",
        ),
        [("click", ('button "5"', 1), {})],
    ),
    "editor in nested frames": Flow(
        "<iframe title=Mail src=/outer width=500 height=300></iframe>",
        [("type", '"Body"', {"text": "Hello"}), ("click", '"Send"', {})],
        {
            "/outer": "<iframe title=Compose src={other}/inner></iframe>",
            "/inner": """<div contenteditable role=textbox aria-label=Body data-aim style="min-height:30px"></div><button onclick="tell($('[role=textbox]').innerText)">Send</button>""",
        },
    ),
    "copied value": Flow(
        "<dl><dt>Member</dt><dd>Ada</dd><dt>Code</dt><dd data-aim>K7-221</dd></dl>"
        + text_field("Code", "code", False)
        + sends("code").replace("data-aim", ""),
        [
            ("read_value", None, {"name": "code", "text": "K7-221"}),
            ("type", 'textbox "Code"', {"text": "K7-221"}),
            ("click", '"Save"', {}),
        ],
    ),
}

_EACH = "const each = (selector, change) => [...document.querySelectorAll(selector)].forEach(change);"
CHANGES = {
    "wrappers": """each('button, a, input, select, table, h2, h3, iframe, fieldset, span, .card, .item', (node, index) => {
        for (let n = 0; n <= index % 2; n++) { const box = document.createElement('div'); node.before(box); box.append(node); } })""",
    "classes": "each('body *', (node) => { node.className = 'css-' + btoa(node.localName + node.className).replace(/\\W/g, '') })",
    "ids": """each('body *', (node, index) => { const label = node.id && $(`[for=${node.id}]`);
        node.id = 'r' + index; if (label) label.htmlFor = node.id })""",
    "order": "each('[data-order]', (list) => list.append(...[...list.children].reverse()))",
    "additions": """each('[data-order]', (list) => { const model = [...list.children].find((item) => !item.matches('iframe, [data-aim], :has([data-aim])'));
          if (!model) return; const copy = model.cloneNode(true), texts = document.createTreeWalker(copy, NodeFilter.SHOW_TEXT);
          while (texts.nextNode()) if (!texts.currentNode.parentElement.closest('button, a')) texts.currentNode.data += ' new';
          for (const node of [copy, ...copy.querySelectorAll('*')]) { for (const name of ['id', 'name', 'for']) node.removeAttribute(name);
            if (node.onclick) node.onclick = () => tell('added') }
          list.prepend(copy) });
        document.body.insertAdjacentHTML('afterbegin', '<nav><button>Help</button> <a href=/news>News</a></nav><p style="height:120px">We have a new look.</p>')""",
}
GONE = {
    "target gone": "each('[data-aim]', (node) => node.remove())",
    "row gone": "each('[data-aim]', (node) => (node.closest('[data-order] > *') ?? node).remove())",
}


def serve(site, flow, change=""):
    script = f"<script>{{ {_EACH} {change} }}</script>"
    for path, page in {"/": flow.page, **flow.others}.items():
        site.routes[path] = page + script if isinstance(page, str) else page
