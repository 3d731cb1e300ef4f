// Reloads the page when `tyl site serve` has built the site again. The query is the version that this page shows.
const version = new URL("version", document.currentScript.src);
const shown = new URL(document.currentScript.src).search.slice(1);

async function watch() {
  if (!document.hidden) {
    const answer = await fetch(version).catch(() => null);
    if (answer?.ok && (await answer.text()) !== shown) return location.reload();
  }
  setTimeout(watch, 1500);
}

setTimeout(watch, 1500);
