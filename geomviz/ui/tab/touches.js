// Streamlit sends what every widget shows, even one whose next value is still on its way to the page. So each
// of its messages is preceded by the widgets that the user has touched since the one before.

function tellTouches(tab) {
  const touched = new Set();
  const note = (event) => {
    const names = event.composedPath().flatMap((node) => [...(node.classList ?? [])]);
    for (const name of names) if (name.startsWith("st-key-")) touched.add(name);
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
