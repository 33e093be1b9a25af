// Selecting, drawing, moving, resizing and deleting boxes. Python applies each edit and redraws.

const GRIP = 7;
const THINNEST = 3; // screen pixels: a stroke that is thinner was not meant as a box
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const unpack = (text) => new Float32Array(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);

function element(parent, tag, className, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

class Editor {
  constructor(panel) {
    this.panel = panel;
    this.outline = element(panel.stage, "div", "selection");
    this.selected = -1;
    this.draft = null;
    this.packed = null;
  }

  update(packed) {
    if (packed !== null && this.enabled && this.panel.viewer.edits.waiting.length) return; // it is ahead of this scene
    if (packed?.length < this.packed?.length || packed === null) this.selected = -1;
    this.packed = packed;
    this.table = null;
    if (!this.panel.drag) this.draft = null;
  }

  get enabled() {
    return this.packed !== null;
  }

  get boxes() {
    return (this.table ??= unpack(this.packed ?? ""));
  }

  box(index) {
    return [...this.boxes.subarray(4 * index, 4 * index + 4)];
  }

  /** The box under a point, and which of its four coordinates a drag from there would move. */
  grab([x, y]) {
    const boxes = this.boxes;
    let best = null;
    for (let index = 0; index < boxes.length / 4; index++) {
      const [x1, y1, x2, y2] = boxes.subarray(4 * index, 4 * index + 4);
      const reach = GRIP / this.panel.scale;
      const [width, height] = [Math.abs(x2 - x1), Math.abs(y2 - y1)];
      if (Math.abs(2 * x - x1 - x2) > width + 2 * reach || Math.abs(2 * y - y1 - y2) > height + 2 * reach) continue;
      const near = (at, side, other, span) =>
        Math.abs(at - side) < ((at - side) * (other - side) > 0 ? Math.min(reach, span / 4) : reach) &&
        Math.abs(at - side) <= Math.abs(at - other);
      const edges = [near(x, x1, x2, width), near(y, y1, y2, height), near(x, x2, x1, width), near(y, y2, y1, height)];
      const onEdge = edges.includes(true);
      const rank = onEdge && index === this.selected ? -1 : width * height;
      if (!best || rank < best.rank) best = { index, rank, onEdge, moves: onEdge ? edges : [true, true, true, true] };
    }
    return best;
  }

  cursor({ onEdge, moves: [left, top, right, bottom] }) {
    if (!onEdge) return "move";
    return `${top ? "n" : bottom ? "s" : ""}${left ? "w" : right ? "e" : ""}-resize`;
  }

  /** Show a drag from `start` to `point`: of the grabbed box, or else of a new one. */
  preview(grabbed, start, point) {
    this.selected = grabbed ? grabbed.index : this.boxes.length / 4;
    this.draft = grabbed
      ? this.box(grabbed.index).map((value, n) => value + grabbed.moves[n] * (point[n % 2] - start[n % 2]))
      : [...start, ...point];
    this.paint();
  }

  commit(grabbed, start, point) {
    const [from, to] = [start, point].map((p) => this.panel.toPanel(p));
    // Whole pixels, unless the view is so close that parts of a pixel can be meant.
    const parts = this.panel.scale / this.panel.data.toPanel[0] > 12 ? 10 : 1;
    const round = (value) => Math.round(value * parts) / parts;
    const isThin = (n) => Math.abs(point[n] - start[n]) * this.panel.scale < THINNEST || round(from[n]) === round(to[n]);
    if (grabbed) this.change(grabbed.moves.map((moves, n) => moves * round(to[n % 2] - from[n % 2])));
    else if (isThin(0) || isThin(1)) this.discard(null);
    else {
      this.panel.send({ kind: "add", numbers: [...from, ...to].map(round) });
      this.table = Float32Array.from([...this.boxes, ...start, ...point]); // as in `remove`
    }
  }

  discard(grabbed) {
    this.draft = null;
    this.select(grabbed?.index ?? -1);
  }

  change(numbers) {
    this.panel.send({ kind: "change", index: this.selected, numbers });
  }

  select(index) {
    this.selected = index;
    this.paint();
  }

  remove() {
    if (this.selected < 0) return;
    this.panel.send({ kind: "delete", index: this.selected });
    // Until the redraw comes, the next edit must count boxes as Python now does.
    this.table = this.boxes.filter((_, n) => Math.floor(n / 4) !== this.selected);
    this.select(-1);
  }

  /** A new box in the middle of what is in view. */
  addInView() {
    const [x1, y1, x2, y2] = this.panel.seen;
    const [start, end] = [0.4, 0.6].map((share) => [x1 + share * (x2 - x1), y1 + share * (y2 - y1)]);
    this.preview(null, start, end);
    this.commit(null, start, end);
  }

  /** Returns true if the key was for the editor. */
  key(event) {
    const count = this.boxes.length / 4;
    const arrow = ARROWS[event.key];
    const letter = event.key.toLowerCase();
    if (letter === "n" && count) this.select((this.selected + 1) % count);
    else if (letter === "b") this.addInView();
    else if (this.selected < 0) return false;
    else if (event.key === "Delete" || event.key === "Backspace") this.remove();
    else if (event.key === "Escape") this.select(-1);
    else if (arrow) this.change([...(event.shiftKey ? [0, 0] : arrow), ...arrow]);
    else return false;
    return true;
  }

  paint() {
    const box = this.draft ?? (this.selected >= 0 ? this.box(this.selected) : []);
    this.outline.hidden = !box.length;
    this.panel.viewer.showSelection();
    if (!box.length) return;
    const [[x1, y1], [x2, y2]] = [box.slice(0, 2), box.slice(2)].map((p) => this.panel.toScreen(p));
    Object.assign(this.outline.style, {
      left: `${Math.min(x1, x2)}px`,
      top: `${Math.min(y1, y2)}px`,
      width: `${Math.abs(x2 - x1)}px`,
      height: `${Math.abs(y2 - y1)}px`,
    });
  }
}
