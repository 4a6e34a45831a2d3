"""Run axe-core, without its judging the same thing hundreds of times."""

from axe_playwright_python.sync_playwright import Axe

AXE = Axe().axe_script
COLOUR_RULES = ["color-contrast", "link-in-text-block"]

# axe's time goes with the number of elements. Two elements are of one kind if their markup is the
# same but for its words, and they lie in boxes of the same kinds. A block that brings no new kind
# is removed, and a token of code that is no new kind becomes plain text.
THIN = r"""() => {
    // A formula keeps its size, and is left whole if it may give a name to what holds it.
    const naming = ":is(th, a, summary, label, button, h1, h2, h3, h4) *";
    const formulas = [...document.querySelectorAll(`mjx-container:not(${naming})`)];
    const sizes = formulas.map((formula) => formula.firstChild.getBoundingClientRect());
    formulas.forEach((formula, i) => {
        const blank = document.createElement("mjx-math");
        blank.style = `width: ${sizes[i].width}px; height: ${sizes[i].height}px`;
        formula.replaceChildren(blank);
    });

    const BLOCKS = "p, li, tbody > tr, div.cell, div.math, details, .admonition, .citation, dl";
    const wording = /^(id|href|src|alt|title|width|height|data-.*)$/;
    const markupOf = ({ tagName, attributes }) => tagName + [...attributes].map(
        ({ name, value }) => name + (wording.test(name) ? Boolean(value.trim()) : value));
    const [seen, repeated] = [new Set(), []];
    const bringsNewKind = (element, boxes) => {
        if (element.matches("mjx-math")) return false;
        const place = element.matches("section") ? boxes : boxes + markupOf(element);
        const text = element.textContent.trim();
        const kind = [place, Boolean(text), /\w\w/.test(text)].join();
        const isNew = !seen.has(kind) || element.matches("h1, h2, h3, h4, h5, h6");
        seen.add(kind);
        const inside = [...element.children].map((child) => bringsNewKind(child, place));
        if (isNew || inside.includes(true)) return true;
        if (element.matches("pre > span")) element.replaceWith(element.textContent);
        if (element.matches(`:is(${BLOCKS}):not(th *, td *)`)) repeated.push(element);
        return false;
    };
    bringsNewKind(document.querySelector("article"), "");
    repeated.forEach((block) => block.remove());
}"""

# Contrast is the slowest rule by far. It depends on a text's ink, its type and what lies behind it,
# so it is judged on two texts for each combination of those.
SAMPLE_TEXTS = r"""(within) => {
    const groundOf = (element) => {
        if (!element) return "";
        const { backgroundColor, backgroundImage, opacity } = getComputedStyle(element);
        const own = `${backgroundColor} ${backgroundImage} ${opacity};`;
        return groundOf(element.parentElement) + (own === "rgba(0, 0, 0, 0) none 1;" ? "" : own);
    };
    const hasWords = (node) => node instanceof Text && /\w\w/.test(node.data);
    const counts = {};
    for (const element of document.querySelectorAll(`${within} *`)) {
        element.removeAttribute("data-sampled");
        if (![...element.childNodes].some(hasWords)) continue;
        const { width, right } = element.getBoundingClientRect();
        const isInSight = width > 1 && right > 0 && right <= innerWidth;
        if (!isInSight || !element.checkVisibility({ visibilityProperty: true })) continue;
        const { color, fontSize, fontWeight } = getComputedStyle(element);
        const look = [color, fontSize, fontWeight, groundOf(element)].join();
        counts[look] = (counts[look] ?? 0) + 1;
        element.toggleAttribute("data-sampled", counts[look] <= 2);
    }
    axe.configure({ rules: [{ id: "color-contrast", selector: "[data-sampled]" }] });
}"""

VIOLATIONS = """async ([within, rules]) => {
    // No default rule needs the style sheets fetched again, and axe would misread their @imports.
    const options = { resultTypes: ["violations"], preload: { assets: ["media"] } };
    if (rules) options.runOnly = rules;
    const { violations } = await axe.run({ include: [within], exclude: ["mjx-math"] }, options);
    return violations.flatMap(({ id, nodes }) =>
        nodes.map((node) => `${id}: ${node.html.slice(0, 200)} ${node.failureSummary}`));
}"""


def violations(tab, within="html", rules=None):
    """What axe finds, by these rules or by all. The page's text is left thinned."""
    if not tab.evaluate("'axe' in window"):
        tab.evaluate(AXE)
        tab.evaluate(THIN)
    tab.evaluate(SAMPLE_TEXTS, within)
    return tab.evaluate(VIOLATIONS, [within, rules])
