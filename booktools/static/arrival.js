// Bring the reader to the right place: a link's target, a word searched for, or where they left.
// The browser tries this too, but before the formulas are typeset, and with every fold closed.

{
  const folds = () => [...document.querySelectorAll("article details:not(.practice)")];
  const links = () => [...document.querySelectorAll("article a[href]:not(.practice-work *)")];

  const reveal = (element) => {
    for (let fold = element; (fold = fold.parentElement?.closest("details")); ) fold.open = true;
  };

  const markWords = (passage) => {
    const stems = new URLSearchParams(location.search).get("find")?.split(" ") ?? [];
    const walker = document.createTreeWalker(passage, NodeFilter.SHOW_TEXT);
    const texts = [];
    while (stems.length && walker.nextNode()) texts.push(walker.currentNode);
    for (const text of texts.filter((text) => !text.parentElement.closest(".math"))) {
      text.replaceWith(...withMarks(text.data, stems));
    }
    passage.classList.toggle("found", stems.length > 0);
  };

  // What to put where: an element, and its distance from the top of the window.
  const destination = () => {
    const left = history.state?.left;
    if (left && links()[left.link]) {
      folds().forEach((fold, i) => (fold.open = left.open.includes(i)));
      return () => [links()[left.link], left.top];
    }
    const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
    const [{ type }] = performance.getEntriesByType("navigation");
    if (!target || type === "reload") return null;
    reveal(target);
    markWords(target);
    return () => {
      // A term is often named after its formula, so leave room for what comes before it.
      if (target.matches("strong")) return [target, innerHeight / 2];
      const mark = target.querySelector("mark");
      const isFarDown = mark && mark.offsetTop - target.offsetTop > innerHeight / 2;
      return isFarDown ? [mark, innerHeight / 3] : [target, 80];
    };
  };

  addEventListener("click", ({ target }) => {
    const link = links().indexOf(target.closest("a"));
    const open = folds().flatMap((fold, i) => (fold.open ? [i] : []));
    if (link >= 0) {
      const top = links()[link].getBoundingClientRect().top;
      history.replaceState({ left: { link, top, open } }, "");
    } else if (target.closest("a")) history.replaceState(null, "");
    // On a phone the lists of contents cover the page, so choosing from one must close it.
    if (target.closest("dialog a")) {
      target.closest("dialog").close();
      target.closest("dialog").addEventListener("close", () => go(), { once: true });
    }
  });

  let hasMoved = false;
  for (const event of ["wheel", "touchmove", "keydown", "pointerdown"]) {
    addEventListener(event, () => (hasMoved = true), { passive: true });
  }

  const go = (place = destination()) => {
    if (!place) return;
    const [element, top] = place();
    scrollBy({ top: element.getBoundingClientRect().top - top, behavior: "instant" });
  };

  const place = destination();
  addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    await document.fonts.ready;
    await markScrollBoxes();
    if (!hasMoved) go(place);
    history.replaceState(null, ""); // a later reload should stay where the reader then is
  });
}
