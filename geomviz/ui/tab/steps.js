// Undo and Redo, by button and by key. Each waits until the one before it is drawn, as Streamlit takes
// the clicks that come during a run for one.

const TYPING = "textarea, [contenteditable=true], input:not([type=checkbox], [type=radio], [type=range], [type=file])";
const POLL_MS = 15;
const LOST_MS = 2000;

const stepButton = (name) => `.st-key-${name} button`;
const timesResumed = () => document.querySelector(".gv-resumed")?.textContent;

class Steps {
  constructor(tab) {
    Object.assign(this, { tab, waiting: [], clicking: false });
    addEventListener("keydown", (event) => this.key(event), true);
    addEventListener("click", (event) => this.click(event), true);
  }

  click(event) {
    const name = ["undo", "redo"].find((one) => event.target.closest?.(stepButton(one)));
    if (!name || this.clicking) return;
    event.stopPropagation();
    this.add(name);
  }

  key(event) {
    const letter = /^[a-z]$/i.test(event.key) ? event.key.toLowerCase() : event.code.slice(3).toLowerCase();
    const name = { z: event.shiftKey ? "redo" : "undo", y: "redo" }[letter];
    const [target] = event.composedPath();
    const isTyping = target.matches?.(TYPING) && target.ariaExpanded !== "false";
    if (!name || !(event.ctrlKey || event.metaKey) || event.altKey || isTyping) return;
    event.preventDefault();
    if (!(event.repeat && this.waiting.length)) this.add(name); // so that it stops when the key is let go
  }

  async add(name) {
    if (this.waiting.push(name) > 1) return;
    await new Promise(setTimeout); // A button cannot be clicked during its own click.
    for (; this.waiting.length; this.waiting.shift()) await this.take(this.waiting[0]);
  }

  async take(name) {
    const [button, before] = [document.querySelector(stepButton(name)), timesResumed()];
    if (!button || button.disabled) return;
    this.clicking = true;
    button.click();
    this.clicking = false;
    const poll = () => new Promise((resolve) => setTimeout(resolve, POLL_MS));
    for (let idle = 0; timesResumed() === before && idle < LOST_MS; idle += this.tab.isAtRest() ? POLL_MS : 0) await poll();
    await poll();
  }
}
