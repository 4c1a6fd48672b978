// What a key or a bare point would set off, so that the user can be asked first.

const wordsOfControl = (control) => nameOf(control) || textsOf(control, 3).join(" ") || hintOf(control) || "";

/** Without a form, a message box is told by the buttons that stand nearest to it. */
function buttonsBeside(field) {
  for (const wrapper of [...lineage(field)].slice(1, 6)) {
    const buttons = [...(wrapper.querySelectorAll?.("button, [role=button], input[type=submit]") ?? [])];
    if (buttons.length) return buttons.slice(0, 12);
  }
  return [];
}

expose({
  setOffByKey(ref, key) {
    const element = ref ? resolve(ref) : focusedElement();
    if (!element || element === document.body) return [];
    const isField = holdsValue(element) && !/^(button|submit|image)$/.test(element.type);
    if (!isField && !takesText(element) && !innerField(element)) return [wordsOfControl(element)];
    if (key !== "Enter" || roleOf(element) === "searchbox") return [];
    const submitter = [...(element.form?.getRootNode().querySelectorAll("button, input") ?? [])].find(
      (each) => each.form === element.form && /^(submit|image)$/.test(each.type),
    );
    return (submitter ? [submitter] : buttonsBeside(element)).map(wordsOfControl);
  },
  describeAimedAt(x, y) {
    const hit = elementAt(x, y) ?? document.documentElement;
    if (/^(i?frame|object|embed)$/.test(hit.localName)) return { ...targetOf(hit), role: "iframe" };
    return targetOf(closest(hit, isActionable) ?? document.documentElement);
  },
});
