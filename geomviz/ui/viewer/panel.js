// One panel: its pictures under matplotlib's overlay, with zoom, pan and the pointer's read-out.

const SETTLE_MS = 350;
const CLICK_SLOP = 6;
const DOUBLE_CLICK_MS = 500;

const isShown = (rect) => rect.every(Number.isFinite);
const holds = ([x1, y1, x2, y2], [x, y]) => x1 <= x && x < x2 && y1 <= y && y < y2;

function mapPoint([scaleX, scaleY, offsetX, offsetY, swapped], [x, y]) {
  return swapped ? [y * scaleX + offsetX, x * scaleY + offsetY] : [x * scaleX + offsetX, y * scaleY + offsetY];
}

class Panel {
  constructor(viewer, index) {
    Object.assign(this, { viewer, index, zoom: 1, origin: [0, 0], width: 0, height: 0, drag: null });
    this.root = element(viewer.sheet, "figure", "cell");
    this.heading = element(this.root, "figcaption", "");
    this.title = element(this.heading, "b", "");
    this.subtitle = element(this.heading, "span", "");
    this.stage = element(this.root, "div", "stage");
    this.canvas = element(this.stage, "canvas", "");
    this.overlay = element(this.stage, "div", "overlay");
    this.editor = new Editor(this);
    // The server has only the latest scene's pixels, so a fetch that began under an earlier one is no verdict.
    this.arrived = ({ image, began }) => (image || began < this.updated ? this.paintPictures() : this.giveUp());
    Object.assign(this.stage, {
      tabIndex: 0,
      role: "application",
      onpointerdown: (event) => this.press(event),
      onpointermove: (event) => this.move(event),
      onpointerup: (event) => this.release(event),
      onpointercancel: () => this.cancel(),
      onpointerleave: () => viewer.showReadout(""),
      ondblclick: () => this.fit(),
      onkeydown: (event) => this.key(event) && event.preventDefault(),
      onfocus: () => (viewer.active = this),
    });
    this.stage.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    this.watcher = new ResizeObserver(() => this.measure() && this.paint());
  }

  /** Returns true if its size has changed. */
  measure() {
    const { width, height } = this.stage.getBoundingClientRect();
    const changed = width !== this.width || height !== this.height;
    Object.assign(this, { width, height });
    return changed;
  }

  /** Empty, and in its new place. All panels are placed and measured first, so that each is laid out and painted once. */
  place(data, [sheetWidth, sheetHeight]) {
    this.overlay.replaceChildren();
    this.watcher.disconnect(); // so that it reports anew, in case the size measured now does not last
    this.watcher.observe(this.stage);
    const [x, y, width, height, heading] = data.place;
    Object.assign(this.root.style, {
      left: `${(100 * x) / sheetWidth}%`,
      top: `${(100 * y) / sheetHeight}%`,
      width: `${(100 * width) / sheetWidth}%`,
      height: `${(100 * (height + heading)) / sheetHeight}%`,
    });
    this.heading.style.height = `${heading}px`;
    this.title.textContent = data.title;
    this.subtitle.textContent = data.subtitle;
    this.stage.ariaLabel = `${data.title} ${data.subtitle}`;
  }

  update(data) {
    const before = this.data;
    Object.assign(this, { data, updated: performance.now() });
    this.overlay.innerHTML = data.svg; // Python has escaped all text
    this.svg = this.overlay.firstElementChild;
    this.editor.update(data.boxes);
    for (const track of data.tracks) {
      Object.assign(track, { rects: unpack(track.rects), clips: unpack(track.clips ?? "") });
    }
    if (before?.title !== data.title || Math.abs(before.toPanel[0] / data.toPanel[0] - 1) > 0.2) {
      Object.assign(this, { zoom: 1, origin: [0, 0] });
    }
    this.paint();
  }

  /** Screen pixels to a stage pixel, before zooming. */
  get fitted() {
    return Math.min(this.width / this.data.place[2], this.height / this.data.place[3]);
  }

  get scale() {
    return this.fitted * this.zoom;
  }

  /** The stage point at the top left corner of the screen. */
  get corner() {
    const spare = (this.width - this.fitted * this.data.place[2]) / 2;
    return [this.origin[0] - spare / this.scale, this.origin[1]];
  }

  /** The part of the panel's extent that is in view. */
  get seen() {
    const [x, y] = this.corner;
    return overlap(this.data.extent, [x, y, x + this.width / this.scale, y + this.height / this.scale]);
  }

  toScreen(point) {
    return point.map((value, n) => (value - this.corner[n]) * this.scale);
  }

  toPanel(point) {
    return mapPoint(this.data.toPanel, point);
  }

  pointOf(event) {
    const { left, top } = this.stage.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top].map((value, n) => value / this.scale + this.corner[n]);
  }

  send(action) {
    this.viewer.send({ ...action, panel: this.index });
  }

  paint() {
    if (!(this.width && this.height)) return this.setPainted(null); // new, or hidden while Streamlit moves it
    this.svg.setAttribute("viewBox", [...this.corner, this.width / this.scale, this.height / this.scale].join(" "));
    // Labels and hatching keep their size on screen, shrinking only where the whole panel has.
    const steady = Math.min(1, 1 / this.scale);
    this.svg.style.setProperty("--steady", steady < 1 ? steady : "none");
    for (const hatch of this.svg.querySelectorAll("pattern")) hatch.setAttribute("patternTransform", `scale(${steady})`);
    this.stage.classList.toggle("zoomed", this.zoom > 1);
    this.settled = false;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.settled = true;
      if (this.data.pictures.some((picture) => picture.detail || picture.tile)) this.paintPictures();
    }, SETTLE_MS);
    this.paintFrame();
    this.editor.paint();
  }

  paintFrame() {
    const groups = [...this.svg.querySelectorAll(".moving")];
    for (const track of this.data.tracks.filter((track) => !track.url)) {
      const outline = ([x1, y1, x2, y2]) => (track.lines ? `M${x1} ${y1}L${x2} ${y2}` : `M${x1} ${y1}H${x2}V${y2}H${x1}Z`);
      const path = this.inFrame(track, track.rects).filter(isShown).map(outline).join("");
      for (const part of groups.shift().querySelectorAll("path")) part.setAttribute("d", path);
    }
    this.paintPictures();
  }

  inFrame({ count }, table) {
    const first = 4 * count * this.viewer.player.frame;
    return Array.from({ length: count }, (_, n) => [...table.subarray(first + 4 * n, first + 4 * n + 4)]);
  }

  paintPictures() {
    const moving = this.data.tracks.flatMap((track) => {
      const clips = track.url ? this.inFrame(track, track.clips) : [];
      return this.inFrame(track, track.rects).flatMap((rect, n) => (track.url ? { ...track, rect, clip: clips[n] } : []));
    });
    const pictures = [...this.data.pictures, ...moving.filter(({ rect }) => isShown(rect))];
    const { seen, corner: [x, y] } = this;
    const sharp = this.scale * devicePixelRatio;
    const state = JSON.stringify([pictures.map((p) => [p.url, p.rect, p.clip]), x, y, sharp, this.width, this.height]);
    if (state === this.painted && !this.settled) return;
    Object.assign(this.canvas, { width: this.width * devicePixelRatio, height: this.height * devicePixelRatio });
    const context = this.canvas.getContext("2d");
    context.setTransform(sharp, 0, 0, sharp, -x * sharp, -y * sharp);
    const whole = pictures.map((picture) => paintPicture(context, picture, seen, this.settled, this.arrived)).every(Boolean);
    this.setPainted(whole ? state : null);
  }

  /** What the canvas holds, or null while it lacks something. Only then is the panel busy, or no repaint would end that. */
  setPainted(state) {
    this.painted = state;
    this.root.ariaBusy = !state;
    this.root.classList.remove("failed");
  }

  /** Until the next repaint, which asks again. A panel that lacks only finer pixels keeps what it has. */
  giveUp() {
    this.root.ariaBusy = false;
    this.root.classList.toggle("failed", !this.painted);
  }

  zoomBy(factor, about = this.corner.map((value, n) => value + [this.width, this.height][n] / 2 / this.scale)) {
    const closest = Math.max(4, (60 * this.data.toPanel[0]) / this.fitted); // 60 screen pixels to a pixel
    const zoom = Math.min(Math.max(this.zoom * factor, 1), closest);
    const origin = about.map((value, n) => value - ((value - this.origin[n]) * this.zoom) / zoom);
    this.zoom = zoom;
    this.panTo(origin);
  }

  panTo(origin) {
    this.origin = origin.map((value, n) => Math.min(Math.max(value, 0), this.data.place[2 + n] * (1 - 1 / this.zoom)));
    this.paint();
  }

  fit() {
    this.zoomBy(0);
  }

  wheel(event) {
    // The wheel is left to the page while that is scrolling, and when there is nothing to zoom out of.
    if (this.viewer.isScrolling() || (event.deltaY >= 0 && this.zoom === 1 && !event.ctrlKey)) return;
    event.preventDefault();
    this.viewer.active = this;
    const pixels = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 4 : 1);
    this.zoomBy(Math.exp(-pixels / 350), this.pointOf(event));
  }

  /** What a drag from here would do: edit a grabbed box, draw a new one, or pan. */
  intent(event) {
    const { editor } = this;
    if (!editor.enabled || event.button > 0 || (event.pointerType === "touch" && !this.viewer.drawing && editor.selected < 0)) return {};
    if (this.viewer.drawing || event.shiftKey) return { edits: true };
    const grabbed = editor.grab(this.pointOf(event));
    if (this.zoom === 1) return { edits: true, grabbed };
    return grabbed && (grabbed.onEdge || grabbed.index === editor.selected) ? { edits: true, grabbed } : {};
  }

  press(event) {
    if (event.button > 1) return;
    const second = Boolean(this.pendingPick);
    this.dropPick();
    this.stage.setPointerCapture(event.pointerId);
    this.drag = { ...this.intent(event), start: this.pointOf(event), x: event.clientX, y: event.clientY, second };
  }

  /** End a drag as if it had never begun. */
  cancel() {
    if (this.drag?.edits) this.editor.discard(this.drag.grabbed);
    this.drag = null;
  }

  /** The nearest point in view. An edit ends there, so that its box stays in reach. */
  within(point) {
    const { seen } = this;
    return point.map((value, n) => Math.min(Math.max(value, seen[n]), seen[n + 2]));
  }

  /** Where an edit begins and ends, with the pointer at `point`. */
  span({ grabbed, start }, point) {
    return [grabbed ? start : this.within(start), this.within(point)];
  }

  /** What a click stands for: the anchor of the chip under it, or the point itself, unless that is off the picture. */
  target(event) {
    for (const chip of this.data.pickLeaves ? this.svg.querySelectorAll(".label rect") : []) {
      const { left, top, right, bottom } = chip.getBoundingClientRect();
      if (!holds([left, top, right, bottom], [event.clientX, event.clientY])) continue;
      return chip.parentNode.style.transformOrigin.split(" ", 2).map(parseFloat);
    }
    const point = this.pointOf(event);
    return holds(this.data.extent, point) ? point : null;
  }

  /** It waits if it may yet be half of a double-click that is meant to fit. */
  pick(point) {
    const send = () => {
      this.dropPick();
      this.send({ kind: "pick", numbers: this.toPanel(point) });
    };
    if (!this.data.pickLeaves && this.zoom === 1) return send();
    this.pendingPick = setTimeout(send, DOUBLE_CLICK_MS);
    this.stage.ariaBusy = true;
  }

  dropPick() {
    clearTimeout(this.pendingPick);
    this.pendingPick = this.stage.ariaBusy = null;
  }

  move(event) {
    const { drag } = this;
    const point = this.pointOf(event);
    this.viewer.showReadout(this.describe(point));
    if (!drag) {
      const { edits, grabbed } = this.intent(event);
      const idle = edits ? "crosshair" : this.data.pick && this.target(event) ? "pointer" : this.zoom > 1 ? "grab" : "default";
      this.stage.style.cursor = grabbed ? this.editor.cursor(grabbed) : idle;
      return;
    }
    drag.moved ||= Math.max(Math.abs(event.clientX - drag.x), Math.abs(event.clientY - drag.y)) > CLICK_SLOP;
    if (drag.moved && drag.edits) this.editor.preview(drag.grabbed, ...this.span(drag, point));
    else if (drag.moved) this.panTo(this.origin.map((value, n) => value + drag.start[n] - point[n]));
  }

  release(event) {
    const { drag } = this;
    const point = this.pointOf(event);
    this.drag = null;
    if (drag?.moved && drag.edits) {
      this.editor.commit(drag.grabbed, ...this.span(drag, point));
      this.viewer.setDrawing(false);
    } else if (drag && !drag.moved) {
      if (this.editor.enabled) this.editor.select(this.editor.grab(point)?.index ?? -1);
      const target = this.data.pick && !drag.second && this.target(event);
      if (target) this.pick(target);
    }
  }

  describe(point) {
    const parts = this.data.readout.flatMap(([name, map, region]) => {
      const [x, y] = mapPoint(map, point).map(Math.floor);
      return holds(region, point) && Number.isFinite(x + y) ? `${name} x ${x}, y ${y}` : [];
    });
    return parts.join("  ·  ");
  }

  /** Returns true if the key did something. */
  key(event) {
    const arrow = ARROWS[event.key];
    if (event.ctrlKey || event.metaKey) return false;
    if (this.drag && event.key === "Escape") this.cancel();
    if (this.drag) return true;
    if (this.editor.enabled && this.editor.key(event)) return true;
    if (event.key === "+" || event.key === "=") this.zoomBy(1.5);
    else if (event.key === "-") this.zoomBy(1 / 1.5);
    else if (event.key === "0") this.fit();
    else if (arrow && this.zoom > 1) this.panTo(this.origin.map((value, n) => value + (40 * arrow[n]) / this.scale));
    else return false;
    return true;
  }
}
