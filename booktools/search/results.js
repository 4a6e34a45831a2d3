// Rank the book's sections for the words in the address, and list them with an excerpt each.

const MOST_SHOWN = 25;
const EXCERPT = 260; // characters
const FORMULA = /(\\\(.*?\\\))/;
const SMALL_WORDS = "a an and are do doe for how i in is it of on the to what when why".split(" ");
// The chapters teach, and the other pages mostly point to them or repeat them.
const PAGE_WEIGHTS = { index: 0.6, practice: 0.5, reference: 0.7, glossary: 0.9, notation: 0.8 };

const stemsKnown = new Map();

function stemsIn(text) {
  return (text.match(WORD) ?? []).map((word) => {
    if (!stemsKnown.has(word)) stemsKnown.set(word, stemOf(word));
    return stemsKnown.get(word);
  });
}

function timesTogether(stems, wanted) {
  return stems.filter((_, at) => wanted.every((stem, i) => stems[at + i] === stem)).length;
}

// A word that the book lacks is taken for the start of one, or for one with a slip of the finger.
function nearest(stem, counts) {
  if (counts.has(stem) || stem.length < 4 || /\d/.test(stem)) return stem;
  const shortened = (word) => [word, ...[...word].map((_, i) => word.slice(0, i) + word.slice(i + 1))];
  const mine = new Set(shortened(stem));
  const known = [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a));
  const isNear = (word) => stem.length > 5 && shortened(word).some((form) => mine.has(form));
  return known.find((word) => word.startsWith(stem)) ?? known.find(isNear) ?? stem;
}

function countStems() {
  const counts = new Map(); // how many passages hold each stem
  for (const section of SECTIONS) {
    section.passages = section.passages.map(([id, text, tag, terms, name]) => {
      const stems = tag === "div" ? [] : stemsIn(text); // an equation is found by its number alone
      new Set(stems).forEach((stem) => counts.set(stem, (counts.get(stem) ?? 0) + 1));
      return { id, text, tag, terms, name, stems };
    });
  }
  return counts;
}

// Passages asked for by name: "(9.14)", "exercise 9.3", "mle.Model", "Model" or "fit.summary()".
function named(query) {
  const [, kind, number] = query.toLowerCase().match(/^([a-z]*)[\s.(]*(\d+\.\d+)\)?$/) ?? [];
  const code = query.replace(/^(mle|mlecourse)\.|\(.*/g, "");
  const isMeant = ({ name }) => {
    if (number) return name.endsWith(` ${number}`) && name.toLowerCase().startsWith(kind);
    if (/^[a-z]+$/.test(query)) return false; // a plain word, which a chapter explains better
    return name.toLowerCase().endsWith(`.${code.toLowerCase()}`) && /^mle/.test(name);
  };
  return SECTIONS.flatMap((section) =>
    section.passages.filter(isMeant).map((target) => ({
      section,
      target,
      title: number && target.name,
      excerpt: number ? target : section.passages[1],
    })),
  );
}

// The glossary gives a term's other names in brackets, as in "Central limit theorem (CLT)".
function otherNames(query) {
  const same = (name) => stemsIn(name).join() === stemsIn(query).join();
  const entries = SECTIONS.filter(({ page }) => page.endsWith("glossary"));
  const names = entries.map(({ title }) => title.replace(/\)$/, "").split(/ \(|, /));
  return names.filter((all) => all.some(same)).flat().filter((name) => !same(name));
}

let counts; // made at the first search, which an empty search page need not wait for

function search(query) {
  counts ??= countStems();
  const searches = [query, ...otherNames(query)].map((words) => searchWords(words, counts));
  const ranked = searches.flatMap(({ found }) => found).sort((a, b) => b.score - a.score);
  const best = new Map(); // each section once, at its highest place
  for (const one of ranked) if (!best.has(one.section)) best.set(one.section, one);
  const first = named(query);
  first.forEach(({ section }) => best.delete(section));
  return { wanted: searches.flatMap(({ wanted }) => wanted), found: [...first, ...best.values()] };
}

function searchWords(query, counts) {
  const typed = stemsIn(query).map((stem) => nearest(stem, counts));
  const telling = typed.filter((stem) => !SMALL_WORDS.includes(stem));
  const wanted = telling.length ? telling : typed;
  const phrase = typed.slice(typed.indexOf(wanted[0]), typed.lastIndexOf(wanted.at(-1)) + 1);
  const rarity = (stem) => Math.log(1 + 3000 / (counts.get(stem) ?? 1));

  const rated = SECTIONS.map((section) => rate(section, wanted, phrase, rarity));
  let found = rated.filter(({ score }) => score > 0 && wanted.length);
  // A single letter is in every other formula, so "t interval" must be found as it stands.
  const needsPhrase = wanted.some((stem) => /^[a-z]$/.test(stem));
  if (needsPhrase && found.some(({ hasPhrase }) => hasPhrase)) found = found.filter((f) => f.hasPhrase);
  return { wanted, found };
}

function rate(section, wanted, phrase, rarity) {
  const holds = (stem) => section.passages.some(({ stems }) => stems.includes(stem));
  if (!wanted.every(holds)) return { score: 0 };
  const total = wanted.reduce((sum, stem) => sum + rarity(stem), 0);
  const rated = section.passages.map((passage) => {
    const share = wanted.reduce((sum, s) => sum + passage.stems.includes(s) * rarity(s), 0) / total;
    const together = timesTogether(passage.stems, phrase);
    const isHeading = /h\d|dt/.test(passage.tag);
    // A term is in bold where it is defined. "Score" is a better match than "score test".
    const terms = passage.terms.map(stemsIn).filter((term) => timesTogether(term, phrase));
    const defines = Math.max(0, ...terms.map((term) => (phrase.length / term.length) ** 2));
    const closeness = isHeading ? 2 + (2 * wanted.length) / passage.stems.length : 1;
    const weight = passage.tag === "pre" ? 0.4 : closeness;
    const score = weight * (share ** 3 + 2 * Math.sqrt(together)) + 9 * defines;
    return { passage, isHeading, together, score };
  });
  rated.sort((a, b) => b.score - a.score);
  // The best passage counts most, so that a long section does not win by its length.
  const score = rated.reduce((sum, one, place) => sum + one.score / (place + 1) ** 1.3, 0);
  const isExercises = /Exercises$|Review questions$/.test(section.title);
  const weight = (PAGE_WEIGHTS[section.page.split("/").pop()] ?? 1) * (isExercises ? 0.6 : 1);
  return {
    section,
    score: weight * score,
    hasPhrase: rated.some(({ together }) => together),
    target: rated[0].passage,
    excerpt: rated.find(({ isHeading }) => !isHeading)?.passage,
  };
}

// Text and formulas as nodes. Formulas stay whole, and all else stays text.
function shown(text, wanted) {
  return text.split(FORMULA).flatMap((part, i) => {
    if (i % 2 === 0) return withMarks(part, wanted);
    const isMatch = stemsIn(part).every((stem) => wanted.includes(stem));
    const formula = Object.assign(document.createElement(isMatch ? "mark" : "span"), { className: "math" });
    return Object.assign(formula, { textContent: part });
  });
}

// The stretch of a passage round the first of the longest of the wanted words.
function excerptOf(text, wanted) {
  const pieces = text.match(/(?:\\\(.*?\\\)|\S)+/g);
  const longest = [...wanted].sort((a, b) => b.length - a.length);
  const places = longest.map((stem) => pieces.findIndex((piece) => stemsIn(piece).includes(stem)));
  const hit = places.find((place) => place >= 0) ?? 0;
  const start = hit < 16 ? 0 : hit - 10;
  let end = hit + 1;
  while (end < pieces.length && pieces.slice(start, end).join(" ").length < EXCERPT) end += 1;
  return `${start ? "… " : ""}${pieces.slice(start, end).join(" ")}${end < pieces.length ? " …" : ""}`;
}

function element(tag, className, children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function listResults(query) {
  const { wanted, found } = search(query);
  const items = found.slice(0, MOST_SHOWN).map(({ section, target, title, excerpt }) => {
    const link = element("a", "", shown(title ?? section.title, wanted));
    link.href = `${section.page}.html?${new URLSearchParams({ find: wanted.join(" ") })}#${target.id}`;
    const trail = element("p", "search-trail", shown(section.trail.join(" › "), []));
    const text = excerpt ? shown(excerptOf(excerpt.text, wanted), wanted) : [];
    return element("li", "", [trail, link, element("p", "search-excerpt", text)]);
  });
  const sections = found.length === 1 ? "1 section" : `${found.length} sections`;
  const cut = found.length > MOST_SHOWN ? ` Here are the best ${MOST_SHOWN}.` : "";
  document.querySelector("#search-count").textContent = found.length
    ? `Found in ${sections}.${cut}`
    : `No section holds all of “${query}”. Try fewer words.`;
  document.querySelector("#search-results").replaceChildren(...items);
}

{
  const query = new URLSearchParams(location.search).get("q")?.trim() ?? "";
  const box = document.querySelector(".bd-search-container input");
  box.value = query;
  if (query) listResults(query); // MathJax starts after this script, and so typesets the list
  else box.focus();
}
