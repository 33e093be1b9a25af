// Box edits go to Python one at a time. Of those that reach it during a run, Streamlit would keep only the last.

const isMove = ({ numbers: [left, top, right, bottom] }) => left === right && top === bottom;

class Edits {
  constructor(viewer) {
    this.viewer = viewer;
    this.waiting = [];
    this.sentAfter = null; // the newest scene when the unanswered edit left
  }

  add(edit) {
    const last = this.waiting.at(-1);
    const continues = [last, edit].every((one) => one?.kind === "change") &&
      last.panel === edit.panel && last.index === edit.index && isMove(last) === isMove(edit);
    if (continues) last.numbers = last.numbers.map((value, n) => value + edit.numbers[n]);
    else this.waiting.push(edit);
    if (this.sentAfter === null) this.sendNext();
  }

  /** The page and the picture have both got to this scene. */
  reached(number) {
    if (this.place === this.placeNow()) {
      if (number <= this.sentAfter) return;
    } else if (this.waiting.length) {
      this.waiting = []; // they were meant for another page or server
      this.viewer.update(this.viewer.data);
    }
    this.sendNext();
  }

  sendNext() {
    const [edit, { shown, wanted }] = [this.waiting.shift(), this.viewer.feed];
    this.place = this.placeNow();
    this.sentAfter = edit ? Math.max(shown, wanted) : null;
    if (edit) this.viewer.trigger("action", edit);
  }

  placeNow() {
    return `${location.pathname} ${this.viewer.feed.url}`;
  }
}
