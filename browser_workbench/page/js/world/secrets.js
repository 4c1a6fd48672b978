// Keys go to whichever frame has the focus, and any frame can take it. An edit made here cannot leave this document.

function insertInto(field, text, append) {
  field.focus({ preventScroll: true });
  document.execCommand("selectAll");
  if (append) getSelection().modify("move", "forward", "documentboundary");
  document.execCommand("insertText", false, text);
}

expose({
  async insertSecret(text, append, acrossBoxes) {
    if (!acrossBoxes) return insertInto(typingInto, text, append);
    let rest = text.replace(/[\s/.-]/g, "");
    for (const box of boxesFrom(typingInto)) {
      const room = Math.max(box.maxLength, 1);
      if (rest) insertInto(box, rest.slice(0, room), false);
      rest = rest.slice(room);
      await nextTask();
    }
  },
});
