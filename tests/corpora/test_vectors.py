import json

import numpy as np
import pandas as pd
import pytest

from stylelib import StylelibError
from stylelib.corpora.vectors import read_vectors

VECTORS = {"Zoë": [0.25, -1.5, 3.0], "007": [0.5, 0.5, -0.125], "NA": [-2.75, 1.0, 0.0625]}
WIDE = pd.DataFrame(VECTORS).T.rename(columns=str).rename_axis("author").reset_index()
LISTED = pd.DataFrame({"author": list(VECTORS), "vector": list(VECTORS.values())})
FILTERED = WIDE.set_axis([40, 7, 19])
ARRAYS = LISTED.assign(vector=[np.array(vector) for vector in VECTORS.values()])

TEXTS = {
    "row numbers and a user": WIDE.rename(columns={"author": "user"}).to_csv(),
    "row numbers and an unknown heading": WIDE.rename(columns={"author": "who"}).to_csv(),
    "row numbers twice": FILTERED.reset_index().to_csv(),
    "no header": WIDE.to_csv(header=False, index=False),
    "no header, but row labels": FILTERED.to_csv(header=False),
    "no header, tabs and decimal commas": WIDE.to_csv(header=False, index=False, sep="\t", decimal=","),
    "semicolons and decimal commas": WIDE.to_csv(sep=";", decimal=","),
    "quoted decimal commas": WIDE.to_csv(decimal=","),
    "a title": "Vectors, second try\nDimensions,3\n\n" + WIDE.to_csv(index=False),
    "lists": LISTED.to_csv(),
    "lists and no header": LISTED.to_csv(header=False, index=False),
    "lists and a count": LISTED.assign(n_docs=[12, 40, 9]).to_csv(),
    "numpy's print": ARRAYS.to_csv(),
    "R's write.table": '"author"\t"V1"\t"V2"\t"V3"\n'
    + "".join(f'"{n}"\t"{a}"\t{x}\t{y}\t{z}\n' for n, (a, (x, y, z)) in enumerate(VECTORS.items(), 1)),
    "padded and decomposed names": WIDE.to_csv(index=False).replace("ë", "e\u0308 "),
}
WRITERS = {
    "filtered.parquet": FILTERED.to_parquet,
    "indexed.parquet": WIDE.set_index("author").rename_axis(None).to_parquet,
    "a.feather": LISTED.to_feather,
    "a.xlsx": lambda path: FILTERED.to_excel(path, startrow=2),
    "utf-16.csv": lambda path: WIDE.to_csv(path, encoding="utf-16"),
    "windows.csv": lambda path: WIDE.to_csv(path, encoding="cp1252"),
    "columns.json": WIDE.to_json,
    "pair.json": lambda path: path.write_text(
        json.dumps({"authors": list(VECTORS), "vectors": list(VECTORS.values())})
    ),
    "as text.json": lambda path: path.write_text(
        json.dumps({a: list(map(str, v)) for a, v in VECTORS.items()})
    ),
    "bytes.npz": lambda path: np.savez(
        path, authors=[name.encode() for name in VECTORS], vectors=list(VECTORS.values())
    ),
}


def read(path, text=None):
    if text is not None:
        path.write_bytes(text.encode())
    return {author: vector.tolist() for author, [vector] in read_vectors(str(path)).items()}


@pytest.mark.parametrize("form", TEXTS)
def test_a_csv_as_people_save_it(tmp_path, form):
    assert read(tmp_path / "v.csv", TEXTS[form]) == VECTORS


@pytest.mark.parametrize("name", WRITERS)
def test_other_formats_and_encodings(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert read(tmp_path / name) == VECTORS


@pytest.mark.parametrize(
    ("text", "authors"),
    [
        (",user_id,0,1\n0,31,0.5,1.5\n1,58,2.5,0.5\n", ["31", "58"]),
        ("user_id,0.0,1.0\n31,0.5,1.5\n58,2.5,0.5\n", ["31", "58"]),
        ("0,1,2\n31,0.5,1.5\n58,2.5,0.5\n", ["31", "58"]),
        (",member,0,1\n0,31,0.5,1.5\n1,58,2.5,0.5\n", ["31", "58"]),
        (",0,1\n31,0.5,1.5\n58,2.5,0.5\n", ["31", "58"]),
        ("0,31,0.5,1.5\n1,58,2.5,0.5\n", ["31", "58"]),
        ("author,0,1\n0,0.5,1.5\n1,2.5,0.5\n", ["0", "1"]),
        ("author,0.1,0.9\na,0.5,1.5\nb,2.5,0.5\n", ["a", "b"]),
        ("a,0.5,1.5\nuser,2.5,0.5\n", ["a", "user"]),
        ("author,x,y\nTotal,0.5,1.5\nb,2.5,0.5\n", ["Total", "b"]),
    ],
)
def test_ids_are_told_from_row_numbers(tmp_path, text, authors):
    assert read(tmp_path / "v.csv", text) == dict(zip(authors, [[0.5, 1.5], [2.5, 0.5]], strict=True))


@pytest.mark.parametrize("heading", ["author", "who", ""])
def test_named_features_are_all_dimensions(tmp_path, heading):
    text = f"{heading},words,ttr,inf\na,120,0.5,3\nb,75,0.25,8\n"
    assert read(tmp_path / "v.csv", text) == {"a": [120, 0.5, 3], "b": [75, 0.25, 8]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",0,1\n0,0.5,1.5\n1,2.5,0.5\n", "no column of authors"),
        ("author,d0,d1,score\na,0.5,1.5,0.9\n", "'score' may be no dimension"),
        ("author,x,y,n_docs\na,0.5,1.5,12\n", "'n_docs' may be no dimension"),
        ("9,31,0.5,1.5\n4,58,2.5,0.5\n", "'column 2' may be no dimension"),
        (",words,ttr\n31,120,0.5\n58,75,0.25\n", "could be under 'words' or ''"),
        ("author,x,y\na,1,2\nb,3,4\nTotal,4,6\n", "'Total', seems to sum up the others"),
        ("a,0,1\nb,1,0\n", "a header or a vector"),
        ('author,x,y\na,"1,250",3\n', "decimals or thousands"),
        ("author;x;y\na;1,5;1.250\n", "decimals or thousands"),
        ("author,v\na,[0.5 0.25 ... 1.5]\n", r"'\.\.\.'"),
        ("author,x,y,n\na,0.5,1.5,1\nb,2.5,0.5,2\n", "'n' may be no dimension"),
        ('author,query,target\na,"[1, 2]","[3, 4]"\n', "keep one column"),
        ("author,x,y\na,0.5,high\n", "'high'"),
        ("author,x,y\na,1,2\n,3,4\n", "number 2 has no author"),
        ("author,x,y\na,1,2\nb,3\n", "line 3: the row has 2 cells"),
    ],
)
def test_what_is_in_doubt_is_refused_and_no_hint_is_offered(tmp_path, text, message):
    with pytest.raises(StylelibError, match=message) as error:
        read(tmp_path / "v.csv", text)
    assert "the hint" not in str(error.value)


def test_rows_of_works_are_averaged_but_the_word_work_is_a_dimension(tmp_path):
    (tmp_path / "works.csv").write_text("author,work,0,1\nAnn,7,1.0,0.5\nAnn,9,0.0,0.5\nBo,8,0.5,0.25\n")
    (tmp_path / "words.csv").write_text("author,the,work\nAnn,0.5,0.5\nBo,0.5,0.25\n")
    for name in ("works.csv", "words.csv"):
        found = {author: rows.tolist() for author, rows in read_vectors(str(tmp_path / name)).items()}
        assert found == {"Ann": [[0.5, 0.5]], "Bo": [[0.5, 0.25]]}
