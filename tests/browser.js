// What browser.py runs on each page.

// WCAG's contrast ratio of an element's text against all that is painted behind it.
function contrast(element) {
  const view = element.ownerDocument.defaultView;
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (colours) => {
    for (const colour of ["white", ...colours]) Object.assign(canvas, { fillStyle: colour }).fillRect(0, 0, 1, 1);
    const linear = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) => ((byte / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05;
  };
  const behind = [];
  for (let part = element; part; part = part.parentElement) behind.unshift(view.getComputedStyle(part).backgroundColor);
  const pair = [luminance(behind), luminance([...behind, view.getComputedStyle(element).color])];
  return Math.max(...pair) / Math.min(...pair);
}

function* clipping(page, width) {
  for (const table of page.querySelectorAll("table")) {
    const box = table.parentElement, name = table.closest("[id]")?.id;
    if (box.scrollWidth <= box.clientWidth + 1) continue;
    if (width > 1000) yield `${name} is cut off`;
    const sign = page.defaultView.getComputedStyle(box, "::before").content.includes("Scroll");
    if (!sign || !box.getAnimations().length) yield `${name} does not show that it scrolls`;
    box.scrollLeft = box.scrollWidth;
    const edge = box.getBoundingClientRect().left;
    for (const cell of table.querySelectorAll("tbody tr:last-child > :is(:first-child, .row-label)")) {
      const { left, right } = cell.getBoundingClientRect();
      if (left < edge - 1) yield `${name} loses its row labels`;
      if (right > edge + 0.65 * box.clientWidth) yield `${name} is hidden by its row labels`;
    }
  }
}

function* inspect(page, width) {
  page.head.append(Object.assign(page.createElement("style"), { textContent: "* { transition: none !important }" }));
  page.querySelectorAll(".stylelib details").forEach((fold) => (fold.open = true));
  if (page.documentElement.scrollWidth > width) yield "overflows";
  for (const image of page.images) if (!image.naturalWidth || !image.alt) yield `no image or alt, ${image.src.slice(-60)}`;
  for (const part of page.querySelectorAll("[src], link[rel=stylesheet]"))
    if (/^http/.test(part.src || part.href)) yield `fetches ${part.src || part.href}`;
  yield* clipping(page, width);
  for (const image of page.querySelectorAll(".plot-figure img")) {
    image.parentElement.focus();
    if (image.clientWidth < 0.9 * image.getAttribute("width")) yield `${image.closest("figure").id} stays small on a tap`;
  }
  for (const theme of ["light", "dark"]) {
    page.documentElement.dataset.theme = page.documentElement.style.colorScheme = theme;
    for (const text of page.querySelectorAll("figcaption, figcaption a, .stylelib summary, .stylelib tr:nth-child(2) td"))
      if (contrast(text) < 4.5) yield `${text.tagName} has weak contrast in the ${theme} theme`;
  }
}

async function visit(visits) {
  const faults = new Set();
  for (const [src, width] of visits) {
    const frame = Object.assign(document.createElement("iframe"), { src, width, height: 700 });
    await new Promise((loaded) => document.body.append(Object.assign(frame, { onload: loaded })));
    for (const fault of inspect(frame.contentDocument, width)) faults.add(`${src.split("/").pop()} at ${width}: ${fault}`);
    frame.remove();
  }
  document.body.textContent = JSON.stringify([...faults]);
}
