// Sphinx's own weights, except that headings come first, a chapter's above all, and functions count for less.
var Scorer = {
  objNameMatch: 6, objPartialMatch: 1, objPrio: {}, objPrioDefault: 0,
  title: 15, partialTitle: 7, term: 5, partialTerm: 2,
  score: ([page, , anchor, description, score]) =>
    score + (anchor && !description ? 20 + 10 * page.startsWith("notebooks/") : 0),
};

// Sphinx previews a page's first match, which is often an import, and links to the top of the page.
// This previews the best match in its prose, and links to that match's section or table.
addEventListener("DOMContentLoaded", () => {
  if (typeof Search === "undefined") return;
  const NOT_PROSE = "script, style, pre, .headerlink, .downloads, .sd-dropdown:has(.xref), details.hide";
  const BY_WEIGHT = ["h1, h2, h3", "dt", "p, li, figcaption", "td"];

  // A lone letter, like that of "t test", would match most functions and be marked in most words.
  const parse = Search._parseQuery;
  Search._parseQuery = (query) => [query, ...parse(query.replace(/(^|\s)[a-z](?=[\s-]|$)-?/gi, " ")).slice(1)];

  // Sphinx passes over a heading of which the query is less than half. For a phrase, those come first.
  const search = Search._performSearch;
  Search._performSearch = (query, ...terms) => {
    const { alltitles, docnames, titles, filenames } = Search._index;
    const spaced = (text) => ` ${splitQuery(text.toLowerCase()).join(" ")}`;
    const results = search(query, ...terms);
    if (splitQuery(query).length < 2) return results;
    const headings = Object.entries(alltitles)
      .filter(([title]) => spaced(title).includes(spaced(query)))
      .sort(([one], [other]) => other.length - one.length)
      .flatMap(([title, places]) => places.map(([page, id]) => [docnames[page], id ? `${titles[page]} > ${title}` : title, id ? `#${id}` : "", null, 100, filenames[page]]));
    // The last result is shown first.
    return [...results.filter(([page, , id]) => !headings.some((own) => own[0] === page && own[2] === id)), ...headings];
  };

  function bestMatch(article, stems) {
    const matches = (element) => stems.every((stem) => element.textContent.toLowerCase().includes(stem));
    return BY_WEIGHT.map((kind) => [...article.querySelectorAll(kind)].find(matches)).find(Boolean);
  }

  Search.makeSearchSummary = (markup, keywords, anchor) => {
    const page = new DOMParser().parseFromString(markup, "text/html");
    const article = (anchor && page.getElementById(anchor.slice(1))) || page.querySelector("article");
    article.querySelectorAll(NOT_PROSE).forEach((element) => element.remove());
    // The stemmer turns a last y into i.
    const stems = [...keywords].map((word) => word.replace(/i$/, ""));
    const match = bestMatch(article, stems) || bestMatch(article, stems.slice(0, 1)) || article;
    const place = match.closest("figure[id], dt[id], section[id]");
    const shown = match.matches("h1, h2, h3, td") ? place.querySelector("p, figcaption") || match : match;
    const text = shown.textContent.replace(/\s+/g, " ").trim();
    const start = Math.max(0, text.lastIndexOf(" ", text.toLowerCase().indexOf(stems[0]) - 100));
    const summary = Object.assign(document.createElement("p"), { className: "context" });
    summary.textContent = (start ? "…" : "") + text.substr(start, 260) + (text.length > start + 260 ? "…" : "");
    // The summary joins its result only after this returns.
    if (place && !anchor) queueMicrotask(() => (summary.parentNode.querySelector("a").hash = place.id));
    return summary;
  };
}, { capture: true }); // Before Sphinx starts the search.
