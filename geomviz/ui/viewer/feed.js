// Fetching scenes: the one that the page names and, as soon as a run is asked for, the next.

let latestFeed = null;
let socket = null;
// Nothing in the page tells that a run has been asked for, but Streamlit's message does.
const sendMessage = WebSocket.prototype.send;
WebSocket.prototype.send = function (message) {
  sendMessage.call(this, message);
  socket = this;
  latestFeed?.pull();
};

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
    if (scene && url === this.url) {
      this.shown = scene.number;
      viewer.update(scene);
      if (arriving.size) paintFirst();
    }
    if (scene) this.catchUp();
    else setTimeout(() => this.catchUp(), Math.min(300 * this.failures++, 5000));
  }
}
