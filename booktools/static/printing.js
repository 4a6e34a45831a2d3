// A closed fold would print as an empty label, so each is opened for the printer, and closed again.

addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("article details:not([open])");
  closed.forEach((fold) => (fold.open = true));
  const close = () => closed.forEach((fold) => (fold.open = false));
  addEventListener("afterprint", close, { once: true });
});
