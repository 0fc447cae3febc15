// A folded table opens when a link leads to it, and all of them do for printing.
{
  const unfold = (selector) => document.querySelectorAll(selector).forEach((fold) => (fold.open = true));
  for (const event of ["load", "hashchange"]) addEventListener(event, () => unfold("figure:target details"));
  addEventListener("beforeprint", () => unfold(".stylelib details"));
}
