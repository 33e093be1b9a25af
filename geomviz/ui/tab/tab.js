// What lasts as long as the tab: the key to its workspace, and a watch on the connection.

const STORED = "geomviz";

// Streamlit adds a history entry for each change of a setting. Keep one for each page, so that Back leaves it.
// It may write a new page's query before it has moved to that page: the entry left behind then gets its own back.
const MOVE_MS = 300;
let overwritten = null;
history.pushState = (state, title, url) => {
  if (new URL(url, location.href).pathname === location.pathname) {
    if (!overwritten) setTimeout(() => (overwritten = null), MOVE_MS);
    overwritten ??= location.href;
    return history.replaceState(state, title, url);
  }
  if (overwritten && new URL(overwritten).pathname === location.pathname) history.replaceState(state, title, overwritten);
  overwritten = null;
  History.prototype.pushState.call(history, state, title, url);
};

class Tab {
  constructor({ app, disconnected, menuLink, menuClose, tableCells }) {
    this.door = new Door(this);
    this.wakes = 0;
    new Steps(this);
    tellTouches(this);
    sendPromptly();
    // On a narrow screen the menu covers the page.
    addEventListener("click", ({ target }) => target.closest?.(menuLink) && document.querySelector(menuClose)?.click());
    // A table ignores clicks until the pointer has moved over it, which one that it was scrolled under has not.
    addEventListener("pointerover", (event) => {
      if (event.target.closest?.(tableCells)) event.target.dispatchEvent(new PointerEvent("pointermove", event));
    });
    // Streamlit reconnects to a restarted server without asking it for the page.
    let lost = false;
    const root = document.querySelector(app);
    new MutationObserver(() => {
      const wasLost = lost;
      lost = root.matches(disconnected);
      if (wasLost && !lost) this.wake();
    }).observe(root, { attributes: true });
  }

  update(data, trigger) {
    if (this.data && this.data.place !== data.place) document.querySelector(data.main)?.scrollTo(0, 0);
    Object.assign(this, { data, trigger });
    const earlier = this.storage((storage) => JSON.parse(storage.getItem(STORED)));
    const settled = data.answered || (!data.asks && (!earlier || earlier.key === data.now.key));
    if (settled) this.storage((storage) => storage.setItem(STORED, JSON.stringify(data.now)));
    else if (this.answeredTo !== data.now.key) trigger("earlier", earlier ?? { key: "" });
    this.answeredTo = data.now.key;
    document.body.classList.toggle("gv-settled", settled);
  }

  /** A browser may forbid it. A reload then keeps only what the address holds. */
  storage(use) {
    try {
      return use(sessionStorage);
    } catch {
      return null;
    }
  }

  /** A run that is asked for sooner takes the widgets' outgoing values for the user's choice. */
  isAtRest() {
    return document.body.classList.contains("gv-settled") && !document.querySelector(this.data.running);
  }

  wake() {
    this.trigger("wake", ++this.wakes);
  }
}

export default function ({ data, setTriggerValue }) {
  (window.geomvizTab ??= new Tab(data)).update(data, setTriggerValue);
}
