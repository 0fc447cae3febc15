"""The command `embed`, and its page: a map, a dendrogram, and the habits that set each group apart."""

import io
import re
import sys
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import chain, islice, pairwise, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import seaborn
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy import stats
from scipy.cluster import hierarchy
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.metrics import pairwise_distances, silhouette_score

from stylelib import cache
from stylelib.attribution.methods import load_reader
from stylelib.corpora.corpus import file_name, packed
from stylelib.embedding.vectors import Shelf, shelved, sifting
from stylelib.encoders.style import load_style
from stylelib.errors import StylelibError
from stylelib.files import require_room, write_files
from stylelib.report import say, show_figure, show_table
from stylelib.report.display import collected, whole_page
from stylelib.report.downloads import as_csv
from stylelib.report.plots import BLACK, GREY, WIDTH, style

_WRITER, _FILES = "map", ("map.html", "vectors.csv")
_MOST_WORKS, _MOST_POINTS, _MOST_LEAVES, _MOST_NAMES, _BRANCHES = 20_000, 5000, 120, 40, 40
_COLOURS = [colour for colour in seaborn.color_palette("tab10").as_hex() if colour != "#7f7f7f"] + [BLACK]
_LOOKS = [(colour, marker) for marker, colour in product("o^sXD", _COLOURS)]
_OTHERS = "other authors"
# In characters: a passage, and how much is read for habits, of one group and of all.
_PASSAGE, _GROUP_TEXT, _ALL_TEXT = 400, 200_000, 20_000_000
_SENTENCES = re.compile(r".{1,300}?(?:[.!?][\"'”’)]*\s+|\n\n\s*|\Z)|.{1,300}\s|.{1,300}", re.DOTALL)
_CHANCE = 1e-4  # About a thousand habits are tested.

Looks = Mapping[str, tuple[str, str]]  # Each hue's colour and marker.


def embed_command(path: str, out: Path, encoder: str, by: Any, hints: Any, trust_remote_code: bool) -> str:
    """Write the vectors and their page in `out`, and say so."""
    require_room(out := out.expanduser(), _FILES, _WRITER)
    reader = load_reader(encoder, trust_remote_code)
    with shelved(path, by, hints, _MOST_WORKS) as shelf, collected() as parts:
        vectors = shelf.vectors(reader)
        if (blank := ~vectors.to_numpy().any(axis=1)).any():
            print(f"Left out {blank.sum():,} {shelf.by}(s) that the encoder gave no vector.", file=sys.stderr)
            vectors = vectors[~blank]
        authors = len(vectors.index.unique("author")) if shelf.by == "work" else 0
        about = f"The encoder “{reader.name}” read {len(vectors):,} {shelf.by}{'s' * (len(vectors) != 1)}"
        about += f" by {authors:,} author{'s' * (authors > 1)}" * bool(authors) + f" in “{file_name(path)}”."
        parts.append("<h1>Who writes like whom?</h1>")
        say(f"{about} Texts may be near for their genre, period or edition, so this proves no authorship.")
        _show(vectors, shelf)
    table = io.BytesIO()
    for start in range(0, len(vectors), 1000):
        rows = as_csv(vectors.iloc[start : start + 1000].astype(float).round(6).reset_index())
        # The byte-order mark tells Excel that the file is UTF-8.
        table.write(rows.partition("\r\n")[2].encode() if start else rows.encode("utf-8-sig"))
    page = write_files(out, {_FILES[0]: whole_page(parts).encode(), _FILES[1]: table.getvalue()}, _WRITER)
    return f"{about}\nThe page is at {page}, and the vectors are in {out / _FILES[1]}"


def _show(vectors: pd.DataFrame, shelf: Shelf) -> None:
    noun = shelf.by
    if len(vectors) > _MOST_POINTS:
        vectors = vectors.iloc[np.sort(np.random.default_rng(0).choice(len(vectors), _MOST_POINTS, False))]
        say(f"This page shows {_MOST_POINTS:,} of the {noun}s, taken at random.")
    if len(np.unique(values := vectors.to_numpy(float), axis=0)) < 3:
        say(why := f"A map takes three {noun}s that differ: give more, or another value of --by.")
        print(why, file=sys.stderr)
        return
    if len(values) > 1000:
        print("Drawing the map, which can take a minute.", file=sys.stderr)
    tree, labels = hierarchy.ward(values), vectors.index.to_frame(index=False)
    points = labels.assign(cluster=_clusters(values, tree), name=list(map(": ".join, labels.to_numpy())))
    # Colour says nothing where all points, or no two, have the same author.
    authors = points["author"].nunique() if "author" in points else 0
    groups = ["cluster"] * (not 1 < authors < len(points)) + ["author"] * (authors > 1)
    hues = points[groups[0]]
    looks = dict(zip(_in_order(hues.value_counts().index[: len(_LOOKS)]), _LOOKS, strict=False))
    points["hue"] = hues.where(hues.isin(looks), _OTHERS)
    looks |= {_OTHERS: ("#aaaaaa", "o")} if len(looks) < hues.nunique() else {}

    if len(values) <= _MOST_LEAVES:
        points[["x", "y"]] = (pca := PCA(2, random_state=0)).fit_transform(values)
        how = f"Its two principal components hold {sum(pca.explained_variance_ratio_):.0%} of the variance."
    else:
        points[["x", "y"]] = TSNE(max_iter=500, random_state=0).fit_transform(values)
        how = "It is drawn by t-SNE, which keeps neighbours together, so the width of a gap means little."
    show_figure(_map(points, looks), f"A map, coloured by {groups[0]}. {how}", alt=f"A dot for each {noun}.")
    caption = "A dendrogram by Ward's method. The further right two branches join, the more alike they are."
    show_figure(_dendrogram(tree, points, looks, noun), caption, alt=f"A tree of the {noun}s.")
    caption = f"Each {noun}'s cluster in the dendrogram. There are always some, even in one writer's texts."
    show_table(points[[*labels, "cluster"]], caption, folded=len(points) > 12)
    try:
        for group in groups:
            rows = points.groupby(group).indices
            table = _habits(shelf, {name: vectors.index[rows[name]] for name in _in_order(rows)})
            caption = f"The habits that set each {group} apart, with their rate in 1,000 words and marks. "
            caption += f"The other {group}s' rate is in brackets."
            show_table(table.rename_axis(group), caption, folded=len(table) > len(_LOOKS))
    except StylelibError as error:  # Its message quotes the text, which the page never does.
        print(f"No habits are listed. {error}", file=sys.stderr)
        say("No habits are listed, since the encoder “style”, which counts them, cannot read this script.")


def _clusters(values: np.ndarray, tree: np.ndarray) -> list[str]:
    """The cut with the best silhouette. That favours two clusters, so many points must give more."""
    silhouette = partial(silhouette_score, pairwise_distances(np.float32(values)), metric="precomputed")
    cuts = (hierarchy.fcluster(tree, most, "maxclust") for most in range(min(2 + len(values) // 100, 6), 11))
    best = max((cut for cut in cuts if 1 < cut.max() < len(cut)), key=silhouette, default=[1] * len(values))
    return [f"cluster {number}" for number in best]


def _in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(9), name.casefold()))


def _short(name: str, most: int) -> str:
    name = " ".join(name.split())
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"


@style()
def _map(points: pd.DataFrame, looks: Looks) -> Figure:
    figure = Figure((WIDTH, min(5.6, 2.6 + 0.08 * len(points)) + 0.05 * len(looks)), layout="constrained")
    colours, markers = ({name: look[part] for name, look in looks.items()} for part in (0, 1))
    axis, drawn = figure.subplots(), points.sort_values("hue", key=lambda hue: hue != _OTHERS, kind="stable")
    look = {"s": np.clip(3000 / len(points) ** 0.65, 10, 45), "linewidth": 0, "alpha": 0.8, "legend": False}
    look |= {"hue": "hue", "style": "hue", "palette": colours, "markers": markers}
    seaborn.scatterplot(drawn, x="x", y="y", ax=axis, **look)
    axis.set_axis_off()
    keys = [Line2D([], [], color=colour, marker=marker, linestyle="") for colour, marker in looks.values()]
    figure.legend(keys, [_short(name, 22) for name in looks], loc="outside upper center", ncols=4, fontsize=8)
    # A few points are named in the margins, where no name hides another.
    across = points.sort_values("x")[: len(points) * (len(points) <= _MOST_NAMES)]
    for side, half in enumerate([across[: len(across) // 2], across[len(across) // 2 :]]):
        line = {"arrowstyle": "-", "color": "#cccccc", "linewidth": 0.6, "relpos": (1 - side, 0.5)}
        look = {"ha": ("right", "left")[side], "va": "center", "size": 8, "arrowprops": line, "zorder": 0}
        for place, one in enumerate(half.sort_values("y").itertuples()):
            where = (one.x, one.y), (1.08 * side - 0.04, (place + 0.5) / len(half)), "data", "axes fraction"
            axis.annotate(_short(one.name, 28), *where, color=colours[one.hue], **look)
    return figure


@style()
def _dendrogram(tree: np.ndarray, points: pd.DataFrame, looks: Looks, noun: str) -> Figure:
    """With many leaves, each line is a branch, named for its commonest author or its cluster."""
    lines = len(points) if len(points) <= _MOST_LEAVES else _BRANCHES
    figure = Figure((WIDTH, 0.9 + 0.17 * lines), layout="constrained")
    axis, nodes = figure.subplots(), hierarchy.to_tree(tree, rd=True)[1]
    look = {"orientation": "left", "link_color_func": lambda _: GREY, "no_labels": True, "ax": axis}
    for place, leaf in enumerate(hierarchy.dendrogram(tree, lines, "lastp", **look)["leaves"]):
        under = points.iloc[nodes[leaf].pre_order()]
        hue, share = next(iter(under["hue"].value_counts(normalize=True).items()))
        branch = f"{len(under):,} {noun}s: {f'{share:.0%} ' * (share < 1)}{_short(hue, 26)}"
        name = branch if len(under) > 1 else _short(under["name"].item(), 44)
        colour = looks[hue][0] if share >= 0.5 and hue != _OTHERS else GREY
        axis.text(0, 10 * place + 5, f" {name}", color=colour, size=8, va="center")  # SciPy's spacing.
    axis.set(xlabel="Ward's distance", ylim=(10 * lines, 0))
    seaborn.despine(ax=axis, left=True)
    return figure


def _habits(shelf: Shelf, groups: Mapping[str, pd.Index]) -> pd.DataFrame:
    """What each group does more, and less, than the rest. Passages vote, so one outburst is no habit."""

    def counted(labels: pd.Index) -> pd.DataFrame:
        texts = chain.from_iterable(shelf.texts(labels))
        pieces = ("".join(run) for text in texts for run in packed(_SENTENCES.findall(text), _PASSAGE))
        step = 1 + int(shelf.sizes.loc[labels].sum() / min(_GROUP_TEXT, _ALL_TEXT / len(groups)))
        passages = islice(packed(filter(readable, pieces), _PASSAGE), 0, None, step)
        return counter.habits(passages).astype(np.float32)

    with sifting(counter := load_style()) as readable:
        found = list(map(counted, cache.progress(groups.values(), "Habits", unit=" groups")))
    rates, names, ends = np.concatenate(found), found[0].columns, np.cumsum([0, *map(len, found)])
    del found
    high, total, summed = rates > np.median(rates, axis=0), len(rates), rates.sum(axis=0, dtype=float)
    with np.errstate(all="ignore"):  # Twins, as "a comma" and "a space after a comma", are listed once.
        twins = abs(np.corrcoef(np.sqrt(rates[:: 1 + total // 5000]).T)) > 0.6
    everyone, rows = high.sum(axis=0), []
    for start, end in pairwise(ends):
        size, votes, own = end - start, high[start:end].sum(axis=0), rates[start:end].sum(axis=0, dtype=float)
        own, others = 1000 * own / max(1, size), 1000 * (summed - own).clip(0) / max(1, total - size)
        more, less = own > 1.25 * others, others > 1.25 * own
        for most, ours, count, clear in (5, votes, everyone, more), (3, size - votes, total - everyone, less):
            lead = clear * (ours - size * count / total) / np.sqrt(1 + count * (1 - count / total))
            best = np.argsort(-lead, kind="stable")[:40]
            chance = stats.hypergeom.sf(ours[best] - 1, total, count[best], size)
            chosen: list[int] = []
            for at in best[clear[best] & (chance < _CHANCE)]:
                chosen += [] if twins[at, chosen].any() else [at]
            lines = [f"{names[at]}: {own[at]:.1f}\u00a0({others[at]:.1f})" for at in chosen[:most]]
            rows.append("\n".join(lines) or "none that is clear")
    return pd.DataFrame({"more often": rows[::2], "less often": rows[1::2]}, list(groups))
