// Streamlit adds a history entry for each change of a setting. Keep one for each page, so that Back leaves it.

if (!Object.hasOwn(history, "pushState")) {
  history.pushState = (state, title, url) => {
    const samePage = new URL(url, location.href).pathname === location.pathname;
    History.prototype[samePage ? "replaceState" : "pushState"].call(history, state, title, url);
  };
}
