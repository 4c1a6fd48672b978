// The visible page as plain HTML, in pieces, for Python to turn into Markdown.

const KEPT_TAGS = words("a b blockquote br code dd del dl dt em h1 h2 h3 h4 h5 h6 hr i li ol p pre strong sub sup table td th tr ul");
const PIECE_CHARS = 6000;

const escapeHtml = (text) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

function plainHtml(node, frames) {
  if (isText(node)) return isPainted(parentOf(node)) ? escapeHtml(node.data) : "";
  if (!isElement(node) || isGone(node) || isDecoration(node)) return "";
  if (isFrame(node)) return frames.push(node), "";
  if (holdsValue(node) && !isEditingHost(node)) return ` ${escapeHtml(shownValue(node))} `;
  if (node.localName === "img") return escapeHtml(node.alt);
  const inner = [...childrenOf(node)].map((child) => plainHtml(child, frames)).join("");
  return wrapped(node, inner);
}

function wrapped(element, inner) {
  const tag = KEPT_TAGS.has(element.localName) ? element.localName : isBlock(element) ? "div" : "span";
  const url = tag === "a" ? destination(element) : "";
  return `<${tag}${url && !url.startsWith("#") ? ` href="${escapeHtml(url)}"` : ""}>${inner}</${tag}>`;
}

function* articleChunks(element) {
  const isRows = /^(table|thead|tbody|tfoot)$/.test(element.localName);
  let [html, frames] = ["", []];
  function* piece() {
    if (html) yield { depth: 0, text: isRows ? `<table>${html}</table>` : wrapped(element, html) };
    for (const frame of frames) yield { depth: 0, text: "", frame: refOf(frame) };
    [html, frames] = ["", []];
  }
  if (isFrame(element)) frames.push(element);
  for (const child of isFrame(element) ? [] : childrenOf(element)) {
    const isLarge = isElement(child) && child.firstElementChild && child.textContent.length > PIECE_CHARS;
    if (isLarge && child.localName !== "tr" && !holdsValue(child) && !isGone(child)) {
      yield* piece();
      yield* articleChunks(child);
    } else html += plainHtml(child, frames);
    if (html.length > PIECE_CHARS * 2 && isElement(child) && isBlock(child)) yield* piece();
  }
  yield* piece();
}
