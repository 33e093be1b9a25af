// The viewer as a whole: panels, legend and tools. It is built once, and updated on each run of the page.

const KEYS = "Keys: + − 0 zoom, arrows pan. B adds a box, N selects the next one, arrows move it, Shift+arrows resize it, Delete removes it. Esc cancels a drag.";
let lastScroll = -Infinity;
document.addEventListener("scroll", () => (lastScroll = performance.now()), { capture: true, passive: true });

class Viewer {
  constructor(parent) {
    this.panels = [];
    this.root = element(parent, "div", "viewer");
    this.feed = new Feed(this);
    this.edits = new Edits(this);
    this.sheet = element(this.root, "div", "sheet");
    this.player = new Player(this.root, () => this.panels.forEach((p) => p.data.tracks.length && p.paintFrame()));
    this.legend = element(this.root, "div", "legend");
    const bar = element(this.root, "div", "bar");
    const button = (text, title, onclick) => Object.assign(element(bar, "button", "", text), { title, onclick });
    const target = () => (this.panels.includes(this.active) ? this.active : this.panels[0]);
    button("+", "Zoom in", () => target().zoomBy(1.6)).ariaLabel = "Zoom in";
    button("−", "Zoom out", () => target().zoomBy(1 / 1.6)).ariaLabel = "Zoom out";
    button("Fit", KEYS, () => this.panels.forEach((panel) => panel.fit()));
    this.draw = button("Draw box", "The next drag draws a box, as Shift+drag does", () => this.setDrawing(!this.drawing));
    this.remove = button("Delete box", KEYS, () => this.panels.forEach((panel) => panel.editor.remove()));
    this.readout = element(bar, "span", "readout");
    new ResizeObserver(([{ contentRect }]) => {
      this.width = contentRect.width;
      this.reportWidthSoon();
    }).observe(this.root);
  }

  update(data) {
    this.data = data;
    const [width, height] = data.size;
    this.sheet.style.setProperty("--shape", width / height);
    this.root.classList.toggle("narrow", width < data.narrow);
    this.root.classList.toggle("moves", Boolean(data.motion));
    this.player.update(data.motion);
    for (const gone of this.panels.splice(data.cells.length)) gone.root.remove();
    data.cells.forEach((cell, n) => (this.panels[n] ??= new Panel(this, n)).place(cell, data.size));
    for (const panel of this.panels) panel.measure();
    data.cells.forEach((cell, n) => this.panels[n].update(cell));
    this.draw.hidden = this.remove.hidden = !this.panels.some((panel) => panel.editor.enabled);
    this.showLegend(data.legend);
    this.showReadout("");
    if (!this.root.dataset.updates) this.reportWidth();
    this.root.dataset.updates = Number(this.root.dataset.updates ?? 0) + 1;
  }

  send(action) {
    if (action.kind === "pick") this.trigger("action", action);
    else this.edits.add(action);
  }

  /** Python lays panels out for a desktop unless it hears that the screen is narrow. */
  reportWidth() {
    if (!this.data || !this.root.isConnected) return;
    const width = this.width < this.data.narrow ? Math.round(this.width) : this.data.fullWidth;
    if (!this.width || Math.abs(width - this.data.size[0]) <= 30) return;
    if (window.geomvizTab?.isAtRest()) this.trigger("width", width);
    else this.reportWidthSoon();
  }

  reportWidthSoon() {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.reportWidth(), 100);
  }

  isScrolling() {
    return performance.now() - lastScroll < 400;
  }

  setDrawing(drawing) {
    this.draw.ariaPressed = this.drawing = drawing;
  }

  showSelection() {
    this.remove.disabled = !this.panels.some((panel) => panel.editor.selected >= 0);
  }

  showReadout(text) {
    const hint = this.draw.hidden ? "Scroll to zoom, drag to pan" : "Scroll to zoom. Drag a box to move it, an edge to resize, empty space to draw";
    this.readout.textContent = text || hint;
    this.readout.classList.toggle("hint", !text);
  }

  showLegend(entries) {
    if (String(entries) === this.shownLegend) return;
    this.shownLegend = String(entries);
    this.legend.replaceChildren();
    for (const [text, swatch] of entries) {
      const entry = element(this.legend, "span", "");
      entry.innerHTML = swatch;
      entry.append(text);
    }
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  parentElement.viewer ??= new Viewer(parentElement);
  parentElement.viewer.trigger = setTriggerValue;
  parentElement.viewer.feed.follow(data);
}
