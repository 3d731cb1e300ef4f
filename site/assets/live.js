// Follows the vault under `tyl site serve`. Only the parts that changed are replaced, so a search that is being typed stays.
(() => {
  const PAUSE = 1000; // milliseconds
  const versionAddress = new URL("../version.txt", document.currentScript.src);
  const drawn = Object.fromEntries(["title", ".tyl-menu", "main"].map((part) => [part, document.querySelector(part).innerHTML]));
  let shown = document.currentScript.dataset.version;

  async function redraw() {
    const answer = await fetch(location.pathname);
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    if (!page.querySelector("main")) return; // an error, which the next change may mend
    if (answer.redirected) history.replaceState(null, "", answer.url + location.hash);
    shown = page.querySelector("[data-version]").dataset.version;
    for (const part in drawn) {
      const html = page.querySelector(part).innerHTML;
      // A graph that is laid out anew would move under the reader's hand.
      if (html === drawn[part] || (part === "main" && page.querySelector(".tyl-graph"))) continue;
      document.querySelector(part).innerHTML = drawn[part] = html;
      if (part === "main") document.dispatchEvent(new Event("tyl-redrawn"));
    }
  }

  async function watch() {
    try {
      const answer = document.hidden ? null : await fetch(versionAddress);
      if (answer?.ok && (await answer.text()) !== shown) await redraw();
    } catch {
      // The server has stopped, and the page stays as it is.
    }
    setTimeout(watch, PAUSE);
  }

  setTimeout(watch, PAUSE);
})();
