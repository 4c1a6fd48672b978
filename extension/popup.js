// The toolbar's popup. A task's title is only ever set as text.

const REFRESH_MS = 500;
const [tab] = await chrome.tabs.query({ active: true, currentWindow: true });
let shown = "";

/** @param {string} selector @param {ParentNode} [root] */
const find = (selector, root = document) => /** @type {HTMLElement} */ (root.querySelector(selector));

/** @param {PopupRequest["name"]} name @param {string} [taskId] */
async function ask(name, taskId) {
  /** @type {Overview} */
  const overview = await chrome.runtime.sendMessage({ name, tabId: tab.id, taskId });
  if (shown === (shown = JSON.stringify(overview))) return;
  find("#fault").hidden = !overview.fault;
  find("#fault span").textContent = overview.fault;
  find("#idle").hidden = !!overview.fault || overview.tasks.length > 0;
  find("ul").replaceChildren(...overview.tasks.map((task) => row(task, overview.mayGive)));
}

/** @param {Overview["tasks"][number]} task @param {boolean} mayGive */
function row(task, mayGive) {
  const item = document.importNode(/** @type {HTMLTemplateElement} */ (find("template")).content, true);
  const state = task.activity === "working" ? "Working" : "Waiting for you";
  find(".title", item).textContent = task.title;
  find(".quiet", item).textContent = `${state} in ${task.tabs} ${task.tabs === 1 ? "tab" : "tabs"}`;
  find("[name=give]", item).hidden = task.hasThisTab || !mayGive;
  find("[name='take back']", item).hidden = !task.hasThisTab;
  for (const button of item.querySelectorAll("button")) {
    button.addEventListener("click", () => ask(/** @type {PopupRequest["name"]} */ (button.name), task.id));
  }
  return item;
}

await ask("overview");
setInterval(ask, REFRESH_MS, "overview");

export {};
