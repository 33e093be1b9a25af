// Streamlit sends an edit by a timer, and Chromium holds timers back until it has drawn the frame after a key or a click.

function sendPromptly() {
  const later = window.setTimeout;
  window.setTimeout = (work, delay, ...given) =>
    delay === 0 && ["keydown", "click"].includes(window.event?.type) && /sendUpdateWidgetsMessage/.test(work)
      ? queueMicrotask(work)
      : later(work, delay, ...given);
}
