// Fetching the file that a click asked for, once, and saving it or saying why it was refused.

const KEEP_MS = 60_000;

async function save({ url, name }) {
  document.querySelector(".gv-download.fault")?.remove();
  const status = document.body.appendChild(document.createElement("div"));
  Object.assign(status, { className: "gv-status gv-download", role: "status", ariaBusy: true });
  status.textContent = `Making ${name}`;
  status.style.setProperty("--share", 0);
  await new Promise((resolve) => setTimeout(resolve)); // the viewer takes in the same run first
  const detail = { frame: 0 };
  dispatchEvent(new CustomEvent("geomviz-frame", { detail }));
  try {
    const response = await fetch(`${url}/${detail.frame}`);
    if (!response.ok) throw new Error(await response.text());
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), KEEP_MS);
    status.remove();
  } catch (error) {
    Object.assign(status, { textContent: `${name} could not be made. ${error.message}`, ariaBusy: false });
    status.classList.add("fault");
    addEventListener("pointerup", () => status.remove(), { once: true });
  }
}

export default function ({ data }) {
  if (window.geomvizDownload !== data.url) save(data);
  window.geomvizDownload = data.url;
}
