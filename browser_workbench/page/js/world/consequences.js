// @ts-check
// Which controls a press, a key, a choice or a drop would set off, so that the user can be asked first.

const MOST_BUTTONS_BESIDE = 12;

/** A press works the nearest thing that listens, the control that a label stands for, and a button or link around both. */
function workedFrom(hit) {
  const label = closest(hit, (each) => each.localName === "label" || isControl(each));
  return [closest(hit, isActionable) ?? (textsOf(hit, 2).length < 2 ? hit : null), label?.control, closest(hit, isPressable)];
}

/** Aiming avoids the controls inside an element, unless they leave no room. */
function unavoidableWithin(element) {
  const inner = shownWithin(element, `${BUTTONS}, a, label, iframe, [role=menuitem], [onclick]`);
  const { left, top, width, height } = boxOf(element);
  const covering = SPOTS.map(([across, down]) => {
    const [x, y] = [left + width * across, top + height * down];
    return inner.find((each) => [...each.getClientRects()].some((box) => box.left <= x && x <= box.right && box.top <= y && y <= box.bottom));
  });
  return covering.every(Boolean) || (inner.length === 1 && onlyWrapsControl(element)) ? (covering[0] ?? inner[0]) : null;
}

function workedByPress(element) {
  const { spot } = findSpot(element, "click");
  const hit = spot ? elementAt(spot.x, spot.y) : unavoidableWithin(element);
  return [...workedFrom(element), ...(hit ? workedFrom(hit) : [])];
}

const factsOfEach = (elements, gesture, focused) => [...new Set(elements)].filter(Boolean).map((each) => factsOf(each, gesture, focused));

/** The button that Enter presses in a form, even if hidden. Otherwise those that stand nearest, one of which a script may press. */
function buttonsFor(field, gesture) {
  const submitters = [...(field.form?.getRootNode().querySelectorAll("button, input") ?? [])].filter((each) => each.form === field.form && submitsForm(each));
  if (submitters.length) return submitters.slice(0, field.localName === "input" && gesture === "enter" ? 1 : MOST_BUTTONS_BESIDE);
  const dialog = dialogOf(field);
  const wrappers = ancestorsOf(field, 5).filter((each) => !dialog || holds(dialog, each));
  const isBeside = (button) => !ancestorsOf(button, 2).some((each) => /^(toolbar|menu)$/.test(roleOf(each)) && !holds(each, field));
  const buttonsIn = (wrapper) => (wrapper ? shownWithin(wrapper, BUTTONS).filter(isBeside) : []);
  return [...(wrappers.map(buttonsIn).find((buttons) => buttons.length) ?? []).slice(0, MOST_BUTTONS_BESIDE), ...buttonsIn(dialog).slice(-3)];
}

function controlsKeyed(ref, gesture) {
  const element = (ref ? resolve(ref) : focusedElement()) ?? document.documentElement;
  const isPage = encloses(element, document.body) && !element.isContentEditable;
  const field = takesText(element) ? element : ref && !isPage && !isPressable(element) ? fieldIn(element) : null;
  if (gesture === "delete_key") return field ? [] : [{ ...factsOf(element, gesture), ...(isPage && { name: "" }) }];
  // Enter on a check box or a list submits its form, as in a text field.
  const entered = field ?? (holdsValue(element) && !isPressable(element) ? element : null);
  if (entered) return gesture === "press" ? [] : factsOfEach([entered, ...buttonsFor(entered, gesture)], gesture, entered);
  if (isPage) return [];
  // A dialog that has the focus itself often passes Enter on to one of its buttons.
  const isHolder = gesture !== "press" && !isControl(element) && dialogOf(element);
  const pressed = [element.ariaActiveDescendantElement, ...workedFrom(element), ...(isHolder ? shownWithin(isHolder, BUTTONS).slice(-3) : [])];
  const composer = gesture === "control_enter" && fieldGroupOf(element);
  return [...factsOfEach(pressed), ...(composer ? factsOfEach(shownWithin(composer, BUTTONS).filter(submitsForm), gesture) : [])];
}

function controlsChosen(list, values) {
  const isNative = list.localName === "select";
  const labelled = (value) => (isNative ? [...list.options].filter((each) => each.value === value || foldLabel(each.label) === foldLabel(value)) : []);
  const offered = isNative ? [] : [list, ...ownedBy(list)].flatMap((each) => shownWithin(each, "[role=option], [role^=menuitem]"));
  const isAwaited = isNative && !list.hasAttribute("onchange") && !list.hasAttribute("oninput");
  const bar = isAwaited && barAround(list, (each) => shownWithin(each, BUTTONS).some((button) => submitsForm(button) && button.form === list.form));
  const around = { ...factsOf(list, "choice"), role: "option", title: nameOf(list), opens: false, awaits_button: !!bar };
  const options = values.flatMap((value) => {
    const drawn = optionCalled(offered, value);
    const names = drawn ? [optionLabel(drawn)] : labelled(value).map((each) => tidy(each.label));
    return (names.length ? names : [value]).map((name) => ({ ...around, name }));
  });
  return isNative ? options : [...factsOfEach(workedByPress(list)), ...options];
}

expose({
  controlsPressed: (ref) => factsOfEach(workedByPress(resolve(ref))),
  controlsAt(x, y) {
    const hit = elementAt(x, y);
    return hit ? factsOfEach(/^(object|embed)$/.test(hit.localName) ? [hit] : workedFrom(hit)) : [];
  },
  controlsKeyed,
  controlsChosen: (ref, values) => controlsChosen(resolve(ref), values),
  /** Arrows and letters change a native list's choice at once. */
  controlsSteppedTo() {
    const list = focusedElement();
    return list instanceof HTMLSelectElement ? controlsChosen(list, [...list.options].map((each) => each.label)) : [];
  },
  controlsDroppedOn: (ref) => factsOfEach([resolve(ref), closest(resolve(ref), isPressable)], "drop"),
  describeAimedAt(x, y) {
    const hit = elementAt(x, y) ?? document.documentElement;
    if (/^(i?frame|object|embed)$/.test(hit.localName)) return { ...targetOf(hit), role: "iframe" };
    return targetOf(closest(hit, isActionable) ?? document.documentElement);
  },
});
