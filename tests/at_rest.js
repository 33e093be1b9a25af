// Runs before the page's own scripts, and gives it `atRest`: a wait for all that an action has set going.
(() => {
  const [RERUN, NEW_SESSION, SCRIPT_FINISHED] = [11, 4, 6]; // fields of Streamlit's BackMsg and ForwardMsg
  const EARLY_FOR_RERUN = 2;
  const LONGEST_DEBOUNCE_MS = 250;
  const MERGED_AFTER_MS = 1000;
  const { setTimeout: later, clearTimeout: cancel, WebSocket: Socket } = window;
  const pending = new Set();
  const roots = [document];
  let [unstarted, finishedAt] = [0, -Infinity];

  /** The top-level fields of a protobuf message: each one's number, and its value or its length. */
  function* fields(data) {
    const bytes = new Uint8Array(data);
    let at = 0;
    const varint = () => (bytes[at] & 128 ? (bytes[at++] & 127) + 128 * varint() : bytes[at++]);
    while (at < bytes.length) {
      const [tag, value] = [varint(), varint()];
      if (tag & 7) at += value;
      yield [tag >> 3, value];
    }
  }

  window.WebSocket = class extends Socket {
    constructor(...given) {
      super(...given);
      if (!this.url.endsWith("_stcore/stream")) return;
      this.addEventListener("close", () => ([unstarted, finishedAt] = [0, -Infinity]));
      this.addEventListener("message", ({ data }) => {
        for (const [field, value] of fields(data)) {
          if (field === NEW_SESSION) [unstarted, finishedAt] = [Math.max(unstarted - 1, 0), Infinity];
          if (field === SCRIPT_FINISHED && value !== EARLY_FOR_RERUN) finishedAt = performance.now();
        }
      });
    }

    send(data) {
      if ([...fields(data)].some(([field]) => field === RERUN)) [unstarted, finishedAt] = [unstarted + 1, Infinity];
      super.send(data);
    }
  };

  // Of requests that overlap, the server may make one run, and it does not say so.
  const isRunning = () => performance.now() < finishedAt + (unstarted ? MERGED_AFTER_MS : 0);

  window.setTimeout = (work, delay, ...given) => {
    if (delay > LONGEST_DEBOUNCE_MS) return later(work, delay, ...given);
    const timer = later(() => (pending.delete(timer), work(...given)), delay);
    pending.add(timer);
    return timer;
  };
  window.clearTimeout = (timer) => (pending.delete(timer), cancel(timer));

  // Streamlit loads a component's script from a blob, and the script of an element when it first shows one.
  const { createObjectURL } = URL;
  URL.createObjectURL = (blob) => {
    const url = createObjectURL(blob);
    if (blob.type.includes("javascript")) pending.add(url), import(url).finally(() => pending.delete(url));
    return url;
  };
  const { appendChild, attachShadow } = Element.prototype;
  HTMLHeadElement.prototype.appendChild = function (node) {
    if (node.rel === "modulepreload") {
      pending.add(node);
      for (const end of ["load", "error"]) node.addEventListener(end, () => pending.delete(node));
    }
    return appendChild.call(this, node);
  };
  Element.prototype.attachShadow = function (options) {
    roots.push(attachShadow.call(this, options));
    return roots.at(-1);
  };

  // Without a GPU, the frames of a spinner cost as much as the page.
  const still = new CSSStyleSheet({ media: "(prefers-reduced-motion)" });
  still.replaceSync("*, ::before, ::after { animation-duration: 0s !important; transition-duration: 0s !important }");
  document.adoptedStyleSheets.push(still);

  const all = (selector) => roots.flatMap((root) => [...root.querySelectorAll(selector)]).filter((e) => e.isConnected);

  /** Resolves to the faults on the page, once it has been quiet for a few frames. */
  window.atRest = async ({ busy, placeholder, fault, patience }) => {
    const start = performance.now();
    for (let quiet = 0; quiet < 3; ) {
      await new Promise((resolve) => (quiet ? requestAnimationFrame(() => later(resolve)) : later(resolve, 20)));
      const cause =
        (isRunning() && "a run") ||
        (pending.size && "a timer or a script") ||
        (all(busy)[0] ?? all(placeholder).find((e) => e.checkVisibility()))?.cloneNode().outerHTML;
      quiet = cause ? 0 : quiet + 1;
      if (cause && performance.now() - start > patience) return [`the page never came to rest: ${cause}`];
    }
    return all(fault).map((e) => e.innerText);
  };
})();
