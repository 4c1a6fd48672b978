"""The site on which each release's samples are made, and on which its routine must still run."""

from tests.support.site import Answer

ORDERS = """<h1>Orders</h1><label>Note <input></label><table><tr><th>Order<th>Action
    <tr><td>A-1<td><button onclick="ship('A-1')">Ship</button><tr><td>B-2<td><button onclick="ship('B-2')">Ship</button>
    </table><p role=status></p><a href=/label.txt download>Label</a>
    <script>const ship = (order) => { tell([order, $("input").value]); $("p").textContent = "Shipped" }</script>"""


def open_shop(site):
    site.routes["/label.txt"] = Answer("Zoë, 東京", headers={"Content-Type": "text/plain"})
    return site.page(ORDERS, "/orders")
