// Light and dark, the copy buttons, and links into a folded section. It runs first, so that no page flashes.
(() => {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const scheme = () => localStorage.getItem("tyl-scheme") ?? (dark.matches ? "slate" : "default");
  const paint = () => (document.body.dataset.mdColorScheme = scheme());
  dark.addEventListener("change", paint);
  paint();

  document.addEventListener("click", async ({ target }) => {
    if (target.closest(".tyl-scheme")) {
      localStorage.setItem("tyl-scheme", scheme() === "slate" ? "default" : "slate");
      paint();
    } else if (target.matches(".tyl-copy")) {
      await navigator.clipboard.writeText(target.parentNode.querySelector("code").textContent);
      target.textContent = "Copied";
      setTimeout(() => (target.textContent = "Copy"), 1500);
    }
  });

  function addCopyButtons() {
    for (const block of navigator.clipboard ? document.querySelectorAll(".highlight") : []) {
      block.append(Object.assign(document.createElement("button"), { className: "tyl-copy", textContent: "Copy" }));
    }
  }

  const unfold = () => document.querySelector("details:target")?.setAttribute("open", "");
  for (const event of ["DOMContentLoaded", "tyl-redrawn"]) document.addEventListener(event, addCopyButtons);
  for (const event of ["load", "hashchange"]) addEventListener(event, unfold);
})();
