// The one door for files: picked, or dropped anywhere. They go to the server in batches, one request at a time.

const BATCH_FILES = 1000;
const BATCH_BYTES = 32 * 2 ** 20;
const AT_ONCE = 64;

const sizeOf = (content) => content.size ?? content.byteLength;
const totalOf = (files) => files.reduce((sum, [, content]) => sum + sizeOf(content), 0);
const hasSuffix = (name, suffixes) => suffixes.some((suffix) => name.toLowerCase().endsWith(suffix));

/** Pairs of a path and a file, for a dropped file or all that a dropped folder holds. */
async function filesUnder(entry) {
  const path = entry.fullPath.slice(1);
  if (entry.isFile) return [[path, await new Promise((...answers) => entry.file(...answers))]];
  const [reader, found] = [entry.createReader(), []];
  for (let some; (some = await new Promise((...answers) => reader.readEntries(...answers))).length; ) {
    found.push(await Promise.all(some.map(filesUnder)));
  }
  return found.flat(2);
}

class Door {
  constructor(tab) {
    this.tab = tab;
    this.queue = Promise.resolve();
    const add = (tag, properties) => document.body.appendChild(Object.assign(document.createElement(tag), properties));
    this.status = add("div", { className: "gv-status", role: "status", hidden: true });
    this.status.onclick = () => this.status.classList.contains("fault") && this.say("");
    const [files, folder] = [{ id: "gv-files" }, { id: "gv-folder", webkitdirectory: true }].map((own) => {
      const input = add("input", { type: "file", multiple: true, hidden: true, ...own });
      input.onchange = () => {
        const picked = [...input.files].map((file) => [file.webkitRelativePath || file.name, file]);
        this.take(picked, this.to);
        input.value = this.to = "";
      };
      input.oncancel = () => (this.to = "");
      return input;
    });
    document.addEventListener("click", ({ target }) => {
      const button = target.closest?.(".gv-door button");
      if (!button) return;
      this.to = button.parentElement.dataset.to;
      ("folder" in button.dataset ? folder : files).click();
    });
    for (const kind of ["dragover", "dragleave", "drop"]) addEventListener(kind, (event) => this.drag(event));
  }

  drag(event) {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("gv-dropping", event.type === "dragover");
    if (event.type !== "drop") return;
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = items.map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry?.isDirectory ? filesUnder(entry) : [[file.name, file]];
    });
    const to = event.target.closest?.(".gv-door")?.dataset.to;
    this.take(Promise.all(found).then((lists) => lists.flat()), to);
  }

  take(files, to = "") {
    this.say("Listing the files", 0);
    this.queue = this.queue
      .then(async () => {
        await this.send(await files, to);
        this.say("");
        this.tab.wake();
      })
      .catch((error) => this.say(error.name === "Error" ? error.message : `No file was used. ${error.message}`));
  }

  async send(given, to) {
    const { mostBytes, mostFiles, tooMuch } = this.tab.data;
    if (given.length > mostFiles) throw new Error(tooMuch);
    for (const pair of given) if (hasSuffix(pair[0], [".onnx"])) pair[1] = await withoutWeights(pair[1]);
    const headersOnly = (await this.measure(given)) > mostBytes;
    const files = headersOnly ? await this.essentials(given) : given;
    const total = totalOf(files);
    if (total > mostBytes || (headersOnly && files.length < 2)) throw new Error(tooMuch);
    let first = 0;
    do {
      let [past, bytes] = [first, 0];
      while (past < files.length && past - first < BATCH_FILES && bytes < BATCH_BYTES) bytes += sizeOf(files[past++][1]);
      const some = files.slice(first, past);
      const names = some.map(([name, content]) => [name.toWellFormed(), sizeOf(content)]);
      const batch = { first, total: files.length, files: names, to, headers_only: headersOnly };
      const body = new Blob([JSON.stringify(batch), "\n", ...some.map(([, content]) => content)]);
      const what = files.length === 1 ? files[0][0] : `${files.length.toLocaleString("en")} files`;
      await this.post(body, (share) => this.say(`Uploading ${what}`, (first + share * some.length) / files.length));
      first = past;
    } while (first < files.length);
  }

  /** The browser asks the disk for each size, which takes seconds for a large folder. */
  async measure(files) {
    let total = 0;
    for (let first = 0; first < files.length; first += BATCH_FILES) {
      this.say("Listing the files", first / files.length);
      await new Promise((resolve) => setTimeout(resolve));
      total += totalOf(files.slice(first, first + BATCH_FILES));
    }
    return total;
  }

  /** Of a data set or a model's folder that is too large: labels, configs and the images' headers. */
  async essentials(files) {
    const { images, labels } = this.tab.data;
    const kept = files.filter(([name]) => hasSuffix(name, images) || hasSuffix(name, labels));
    if (files.some((file) => !file[0].includes("/") && !hasSuffix(file[0], [...images, ...labels]))) return files;
    const cut = async ([name, file]) => [name, hasSuffix(name, images) ? await headerOf(file) : file];
    const done = [];
    while (done.length < kept.length) {
      this.say("Reading the images' headers", done.length / kept.length);
      done.push(...(await Promise.all(kept.slice(done.length, done.length + AT_ONCE).map(cut))));
    }
    return done;
  }

  post(body, progress) {
    return new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      const fail = (cause) => reject(new Error(`The upload failed, so no file was used: ${cause}. Try again.`));
      request.open("POST", "geomviz-files");
      request.setRequestHeader("X-Geomviz-Key", this.tab.data.now.key);
      request.upload.onprogress = ({ loaded, total }) => progress(loaded / total);
      request.onerror = () => fail("the server did not answer, or a file could not be read");
      request.onload = () => {
        if (request.status === 204) resolve();
        else if (request.getResponseHeader("Content-Type")?.startsWith("text/plain")) reject(new Error(request.responseText));
        else fail(`the server answered ${request.status}`);
      };
      progress(0);
      request.send(body);
    });
  }

  /** Progress, or with no `share` a refusal, which stays until it is clicked. */
  say(text, share) {
    const busy = share !== undefined;
    this.status.textContent = busy ? `${text}: ${Math.floor(100 * (share || 0))}%` : text;
    Object.assign(this.status, { hidden: !text, ariaBusy: busy }).classList.toggle("fault", !busy);
    this.status.style.setProperty("--share", share ?? 0);
  }
}
