// Streamlit sends what every widget shows, even one whose next value is still on its way to the page. So each
// of its messages is preceded by the widgets that the user has touched since the one before, and by how far
// the page is drawn.

function tellTouches(tab) {
  const touched = new Set();
  const note = ({ target, type, key }) => {
    // To go into a field, or through one, is not to enter what it shows.
    if (["Tab", "Shift"].includes(key) || (["pointerdown", "click"].includes(type) && target.matches?.(TYPING))) return;
    // A dropdown's list lies outside its widget, which may have been given another value since it was opened.
    const list = target.closest?.("[role=listbox][id]");
    for (let node = list ? document.querySelector(`[aria-controls="${list.id}"]`) : target; node; node = node.parentElement) {
      for (const name of node.classList ?? []) if (name.startsWith("st-key-")) touched.add(name);
    }
  };
  // Not `change`, which a field fires when it is left, long after what was typed has been sent.
  for (const type of ["pointerdown", "click", "keydown", "input"]) addEventListener(type, note, true);
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (message) {
    if (typeof message !== "string") {
      const drawn = Number(document.querySelector(".gv-resumed")?.dataset.given ?? 0);
      send.call(this, JSON.stringify({ key: tab.data.now.key, widgets: [...touched], drawn }));
      touched.clear();
    }
    send.call(this, message);
  };
}
