// Play, pause and scrub through the frames that Python worked out.

class Player {
  constructor(parent, onFrame) {
    Object.assign(this, { onFrame, frame: 0, playing: false });
    this.root = element(parent, "div", "player");
    this.button = element(this.root, "button", "", "Play");
    this.slider = Object.assign(element(this.root, "input", ""), { type: "range", min: 0, ariaLabel: "Frame" });
    this.count = element(this.root, "span", "count");
    this.caption = element(this.root, "span", "caption");
    // A download asks which frame is on screen, and stops the player there.
    addEventListener("geomviz-frame", ({ detail }) => {
      if (!(this.motion && this.root.isConnected)) return;
      this.setPlaying(false);
      detail.frame = this.frame + 1;
    });
    this.button.onclick = () => this.setPlaying(!this.playing);
    this.slider.oninput = () => {
      this.setPlaying(false);
      this.show(this.slider.valueAsNumber);
    };
  }

  update(motion) {
    const same = JSON.stringify(motion) === JSON.stringify(this.motion);
    this.motion = motion;
    this.root.hidden = !motion;
    if (same) return;
    this.setPlaying(false);
    this.slider.max = motion ? motion.captions.length - 1 : 0;
    this.seek(motion?.start ?? 0);
  }

  seek(frame) {
    this.slider.value = this.frame = frame;
    this.count.textContent = `Frame ${frame + 1}/${this.motion?.captions.length}`;
    this.slider.ariaValueText = this.caption.title = this.caption.textContent = this.motion?.captions[frame] ?? "";
  }

  show(frame) {
    this.seek(frame);
    this.onFrame();
  }

  setPlaying(playing) {
    this.playing = playing;
    this.button.textContent = playing ? "Pause" : "Play";
    cancelAnimationFrame(this.request);
    if (!playing) return;
    const [first, began] = [this.frame, performance.now()];
    const tick = () => {
      const { rate, captions } = this.motion;
      const frame = (first + Math.floor(((performance.now() - began) * rate) / 1000)) % captions.length;
      if (frame !== this.frame) this.show(frame);
      if (this.root.isConnected) this.request = requestAnimationFrame(tick);
    };
    tick();
  }
}
