// A formula, table or listing that is wider than the page scrolls in its own box.
// The keyboard can scroll only what it can focus, so such boxes, and only they, are tab stops.

const SCROLL_BOXES = [
  "article pre",
  "article div.math mjx-container",
  "article .output.text_html",
  "article .pst-scrollable-table-container",
  "article .sig",
  "article .too-wide",
].join(",");

// MathJax cannot break a formula inside a sentence, so one that fits no line gets a box too.
function boxWideInlineFormulas() {
  const formulas = [...document.querySelectorAll("article span.math:not(table:not(.stacked) *)")];
  const tooWide = formulas.map((formula) => {
    const line = formula.closest("p, li, dt, dd, summary, h1, h2, h3, h4, div");
    return formula.querySelector("mjx-math")?.offsetWidth > line.clientWidth;
  });
  formulas.forEach((formula, i) => formula.classList.toggle("too-wide", tooWide[i]));
}

// A written table that does not fit is stacked instead, so that no column is out of sight.
function stackWideTables() {
  for (const table of document.querySelectorAll("article table.table")) {
    const room = table.parentElement.clientWidth;
    if (!table.matches(".stacked")) table.dataset.needs = table.scrollWidth;
    const isWide = room > 0 && Number(table.dataset.needs) > room + 1;
    if (isWide && !table.querySelector(".column-name")) nameColumns(table);
    table.classList.toggle("stacked", isWide);
  }
}

function nameColumns(table) {
  for (const cell of table.querySelectorAll("tbody td:not(:first-child)")) {
    const heading = table.tHead?.rows[0].cells[cell.cellIndex].firstElementChild?.cloneNode(true);
    if (!heading) continue;
    heading.className = "column-name";
    heading.removeAttribute("id");
    cell.prepend(heading);
  }
}

async function markScrollBoxes() {
  await window.MathJax?.startup?.promise; // raw TeX is wider than its formula
  stackWideTables();
  boxWideInlineFormulas();
  // All are measured before any is marked, or the page would be laid out again for each.
  const boxes = [...document.querySelectorAll(SCROLL_BOXES)];
  const scrolling = new Set(boxes.filter((box) => box.scrollWidth > box.clientWidth));
  for (const box of boxes) {
    if (scrolling.has(box)) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  }
}

// The page changes size when formulas are typeset, a fold opens or the window is resized.
new ResizeObserver(() => requestAnimationFrame(markScrollBoxes)).observe(
  document.querySelector("main"),
);
