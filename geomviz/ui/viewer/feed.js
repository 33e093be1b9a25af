// Scenes: each as the server sends it, and the one that the page names if that has not come.

let latestFeed = null;
let scenes = null;
let socket = null; // Streamlit's
const sendMessage = WebSocket.prototype.send;
WebSocket.prototype.send = function (message) {
  sendMessage.call(this, message);
  socket = this;
};

/** One socket serves the viewers of all pages. If it is lost, the next run opens another. */
function listen(url) {
  if (scenes?.feed === url && scenes.readyState <= WebSocket.OPEN) return;
  scenes?.close();
  scenes = Object.assign(new WebSocket(new URL(url, document.baseURI).href.replace(/^http/, "ws")), {
    feed: url,
    binaryType: "arraybuffer",
    onmessage: ({ data }) => latestFeed.viewer.root.isConnected && latestFeed.show(url, JSON.parse(new TextDecoder().decode(data))),
  });
}

/** Streamlit's rendering would block the tab, so the server holds the page while pictures are on their way. */
async function paintFirst() {
  const tell = (word) => socket?.readyState === WebSocket.OPEN && sendMessage.call(socket, word);
  tell("painting");
  await Promise.all(arriving);
  requestAnimationFrame(() => tell("painted"));
}

class Feed {
  constructor(viewer) {
    this.viewer = viewer;
  }

  follow({ url, number }) {
    if (url !== this.url) this.shown = 0;
    Object.assign((latestFeed = this), { url, wanted: number, failures: 0 });
    listen(url);
    this.catchUp();
  }

  show(url, scene) {
    if (url === this.url && scene.number > this.shown) {
      this.shown = scene.number;
      this.viewer.update(scene);
      if (arriving.size) paintFirst();
    }
    this.catchUp();
  }

  catchUp() {
    const { root, edits } = this.viewer;
    if (this.shown < this.wanted) this.pull();
    else edits.reached(this.wanted);
    root.ariaBusy = this.shown < this.wanted || edits.sentAfter !== null;
  }

  async pull() {
    const { url, viewer } = this;
    if (this.asking || !viewer.root.isConnected) return;
    this.asking = true;
    const scene = await fetch(`${url}/${this.shown}`).then((response) => response.json()).catch(() => null);
    this.asking = false;
    if (scene) this.show(url, scene);
    else setTimeout(() => this.catchUp(), Math.min(300 * this.failures++, 5000));
  }
}
