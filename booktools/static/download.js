// From disk, a link to a notebook shows its JSON. There the notebook arrives as a script instead.

function saveNotebook(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/x-ipynb+json" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

document.querySelector("a[download][href$='.ipynb']")?.addEventListener("click", (event) => {
  if (location.protocol !== "file:") return;
  event.preventDefault();
  const src = `${event.currentTarget.href}.js`;
  document.head.append(Object.assign(document.createElement("script"), { src }));
});
