// The functions that Python calls.

export { aim, aimThroughFrame, armAgainstAll, checked, focusedFrame, missed, outOfFrame } from "./actionability.ts";
export { learnList, listIsLoading, nextControl, rewindList, scrollList, takeRows } from "./collect.ts";
export { controlsAt, controlsChosen, controlsDroppedOn, controlsKeyed, controlsPressed, controlsSteppedTo, describeAimedAt } from "./controls.ts";
export { dateSegments, focusSegment } from "./dates.ts";
export { changes, pinBaseline, restoreBaseline } from "./diff.ts";
export { evidence, frameElements, hasLoaded, pageInfo, pageTitle, refsMatching, reload, shownLines, source } from "./document.ts";
export { filledPasswords } from "./fields.ts";
export { concealField, expectChooser, fileInputKind, focusBox, focusField, focusedField, insertSecret, pick, takesDrops } from "./input.ts";
export { copiedText, isTypedFieldConcealed, leaveField, paste, pastePlainly } from "./input.ts";
export { showsList } from "./list.ts";
export { errorMessages, locate, saysText } from "./locator.ts";
export { nextControlSignature } from "./pagination.ts";
export { hasText, read, readMore } from "./reader.ts";
export { asFrame, fileText, finishPrint, mainFrame, pictureAddress, preparePrint, staticHtml } from "./saving.ts";
export { bringIntoView, corners, marks, reveal, secretBoxes, view } from "./screenshot.ts";
export { afterChoosing, chips, choicesHeld, choose, findOption, focusList, freshRef, listKind, openPopup, scrollOptions, searchBox } from "./select.ts";
export { describe, describeAt, describeFocused, findValue } from "./selectorGenerator.ts";
export { beginAction, breathe, settle } from "./settle.ts";
export { fieldKind, findTarget } from "./targets.ts";
export { approachValue, sliderState } from "./sliders.ts";
export { reloadedValue, typedValue } from "./typedField.ts";
export { choosePanel, releasePanel, scrollPanel, tile } from "./tiling.ts";
export { paint } from "./util.ts";
export { chooseScroller, scroll, scrollPosition } from "./viewport.ts";
