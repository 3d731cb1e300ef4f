// The search box. It asks `tyl site serve`, or in a built site the Pagefind index, which loads in pieces.
(() => {
  const MOST = 20;
  const PAUSE = 120; // milliseconds after the last key
  const top = new URL("..", document.currentScript.src);
  const box = document.querySelector(".tyl-search");
  const input = box.querySelector("input");
  const panel = box.querySelector(".tyl-results");
  const [status, list] = panel.children;
  const unspaced = `[${box.dataset.unspaced}]`;
  let searching = Promise.resolve();

  // The twin of `title_key` in document.py.
  const titleKey = (title) => title.normalize("NFKD").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

  const engines = {
    empty: async () => [],

    async served(query) {
      const answer = await fetch(new URL(`search.json?${new URLSearchParams({ q: query })}`, top));
      if (!answer.ok) throw new Error(await answer.text());
      return answer.json();
    },

    async built(query) {
      if (top.protocol === "file:") throw new Error("put this folder on a web server.");
      const pagefind = await import(new URL("pagefind/pagefind.js", top));
      const ask = async (words, most) => {
        const { results } = await pagefind.search(words);
        return Promise.all(results.slice(0, most).map((result) => result.data()));
      };
      const key = titleKey(query);
      const words = query.replace(new RegExp(unspaced, "g"), " $& ");
      const [titled, others] = await Promise.all([ask(`qq${key}qq`, 5), ask(words, MOST)]);
      const pages = [...titled.filter((page) => titleKey(page.meta.title) === key), ...others];
      const gaps = new RegExp(`(?<=${unspaced}(?:</mark>)?) +| +(?=(?:<mark>)?${unspaced})`, "g");
      return [...new Map(pages.map((page) => [page.raw_url, page])).values()].slice(0, MOST).map((page) => ({
        page: page.raw_url.slice(1),
        title: page.meta.title,
        type: page.filters.type[0],
        status: page.filters.status[0],
        excerpt: page.excerpt.replace(gaps, ""),
      }));
    },
  };

  function row(found) {
    const isPast = found.status !== "current";
    const link = element("a", { href: new URL(found.page, top), className: `tyl-is-${found.type}` });
    link.classList.toggle("tyl-past", isPast);
    link.append(element("b", { textContent: found.title }));
    link.append(element("small", { textContent: isPast ? `${found.type} · ${found.status}` : found.type }));
    const excerpt = element("p", { innerHTML: found.excerpt }); // both engines escape it
    if (titleKey(excerpt.textContent) !== titleKey(found.title)) link.append(excerpt);
    return link;
  }

  async function search(query) {
    await new Promise((resolve) => setTimeout(resolve, PAUSE));
    if (query !== input.value) return;
    let found = [];
    let said;
    try {
      found = query.trim() ? await engines[box.dataset.engine](query) : [];
      said = found.length === MOST ? `The best ${MOST} notes` : `${found.length || "No"} note${found.length === 1 ? "" : "s"}`;
    } catch (error) {
      said = `Search failed: ${error.message}`;
    }
    if (query !== input.value) return;
    const typed = query.trim();
    const rank = ({ status, title }) => 3 * (status !== "current") + (title.toLowerCase() !== typed.toLowerCase()) + (title !== typed);
    list.replaceChildren(...found.toSorted((one, other) => rank(one) - rank(other)).map(row));
    status.textContent = said;
    panel.dataset.query = query;
    panel.hidden = !query.trim() || !box.contains(document.activeElement);
  }

  input.addEventListener("input", () => (searching = search(input.value)));
  input.addEventListener("focus", () => (panel.hidden = !(input.value.trim() && status.textContent)));
  box.addEventListener("focusout", ({ relatedTarget }) => (panel.hidden ||= !box.contains(relatedTarget)));
  box.addEventListener("keydown", async (event) => {
    const stops = [input, ...list.children];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (step) {
      event.preventDefault();
      stops[stops.indexOf(event.target) + step]?.focus();
    } else if (event.key === "Escape") {
      input.focus();
      panel.hidden = true;
    } else if (event.key === "Enter" && event.target === input) {
      await searching;
      list.firstChild?.click();
    }
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === input || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    input.focus();
  });
})();
