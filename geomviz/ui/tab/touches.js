// Streamlit sends what every widget shows, even one whose next value is still on its way to the page. So each
// of its messages is preceded by the widgets that the user has touched since the one before.

function tellTouches(tab) {
  const touched = new Set();
  const note = ({ target }) => {
    // A dropdown's list lies outside its widget, which may have been given another value since it was opened.
    const list = target.closest?.("[role=listbox][id]");
    for (let node = list ? document.querySelector(`[aria-controls="${list.id}"]`) : target; node; node = node.parentElement) {
      for (const name of node.classList ?? []) if (name.startsWith("st-key-")) touched.add(name);
    }
  };
  for (const type of ["pointerdown", "click", "keydown", "input", "change"]) addEventListener(type, note, true);
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (message) {
    if (touched.size && typeof message !== "string") {
      send.call(this, JSON.stringify({ key: tab.data.now.key, widgets: [...touched] }));
      touched.clear();
    }
    send.call(this, message);
  };
}
