// The functions that Python calls.

export { aim, aimThroughFrame, armAgainstAll, checked, focusedFrame, missed, outOfFrame } from "./actionability.ts";
export { frameRefs, learnList, listIsLoading, listPager, pagerSignature, rewindList, scrollList, showsList, takeRows } from "./collect.ts";
export { controlsAt, controlsChosen, controlsDroppedOn, controlsKeyed, controlsPressed, controlsSteppedTo, describeAimedAt } from "./controls.ts";
export { changes } from "./diff.ts";
export { evidence, hasLoaded, pageInfo, refsMatching, reload } from "./document.ts";
export { filledPasswords } from "./fields.ts";
export { concealField, expectChooser, fileInputKind, focusBox, focusField, focusedField, insertSecret, pick, takesDrops, typedValue } from "./input.ts";
export { complaints, frameElements, locate, pageTitle, saysText, shownLines, source } from "./locate.ts";
export { describe, describeAt, describeFocused, findValue } from "./locate-place.ts";
export { hasText, read, readMore } from "./reader.ts";
export { bringIntoView, corners, marks, reveal, secretBoxes, view } from "./screenshot.ts";
export { afterChoosing, choicesHeld, choose, findOption, freshRef, listKind, scrollOptions, searchBox } from "./select.ts";
export { beginAction, breathe, settle } from "./settle.ts";
export { paint } from "./util.ts";
export { chooseScroller, scroll, scrollPosition } from "./viewport.ts";
