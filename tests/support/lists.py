"""Long lists in the forms that sites give them."""

import csv


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def order(number):
    return {"Order": f"A-{number}", "Customer": f"Customer {number % 97}", "Total": f"{number * 7 % 1000}.50"}


def order_table(numbers):
    rows = "".join(f"<tr>{''.join(f'<td>{cell}' for cell in order(n).values())}" for n in numbers)
    return f"<table><thead><tr><th>Order<th>Customer<th>Total<tbody>{rows}</table>"


def next_link(page, pages):
    return f'<a href="?page={page + 1}">Next</a>' if page < pages else ""


def paged_orders(pages, size, pager=next_link, overlap=0):
    """A route. With `overlap`, each page starts with rows of the one before."""

    def route(visit):
        page = int(visit.query.get("page", 1))
        numbers = range(max(0, (page - 1) * size - overlap), page * size)
        return f"<h1>Orders</h1>{order_table(numbers)}<div>{pager(page, pages)}</div>"

    return route


def virtual_orders(count, *, recycled=True):
    """Twenty elements stand for all the rows. They are either reused out of order, or made anew."""
    return f"""<div id=view style="height:400px;overflow:auto"><div id=room style="position:relative;height:{count * 30}px">
    </div></div><script>
    function draw() {{
      const first = Math.max(0, Math.floor(view.scrollTop / 30) - 3);
      if ({str(not recycled).lower()}) room.replaceChildren();
      while (room.children.length < 20) room.append(document.createElement("div"));
      for (let n = first; n < first + 20; n++) {{
        const row = room.children[n % 20];
        row.className = "line";
        row.style.cssText = `position:absolute;height:30px;top:${{n * 30}}px;display:${{n < {count} ? "block" : "none"}}`;
        row.innerHTML = `<span data-field=Order>A-${{n}}</span> <span data-field=Customer>Customer ${{n % 97}}</span>
          <span data-field=Total>${{n * 7 % 1000}}.50</span>`;
      }}
    }}
    view.onscroll = () => requestAnimationFrame(draw); draw();</script>"""
