"""The `paper` profile at tiny size: made-up text in the papers' formats, and tiny models of their kinds.

It runs here and then on a cluster.
"""

import json
import os
import random
import re
import shutil
import string
import threading
import time
from pathlib import Path

import kernel
import pandas as pd
import pytest
import tiny_models
import yaml
from stand_ins import CAUTIONS

from stylelib import StylelibError, cache, provenance
from stylelib.cli import main
from stylelib.corpora import study
from stylelib.runs import load_measurements, spread
from stylelib.runs.parameters import EXPERIMENTS, load_profile

pytestmark = pytest.mark.slow
NOUNS = ["cat", "dog", "market", "train", "garden", "letter", "river", "song", "window", "friend"]
VERBS = ["saw", "likes", "found", "wants", "left", "painted"]
HAN = "我们今天喜欢学习音乐北京天气朋友电影工作时间城市咖啡周末火车"
# Training and test authors in each of LUAR's folders, and the names of its files.
REDDIT = ["validation_queries", "validation_targets", "test_queries", "test_targets"]
LUAR = {
    "iur_dataset": (4, 5, ["train", "validation", "test_queries", "test_targets"]),
    "raw_all": (6, 7, ["data", *REDDIT]),
    "reddit_5m": (8, 7, ["data", *REDDIT]),
    "raw_amazon": (4, 6, ["train", *REDDIT[:2]]),
    "pan_paragraph": (4, 5, ["train_raw", "queries_raw", "targets_raw"]),
}


def sentences(author, count, place=""):
    """Each author has favourite nouns and a favourite ending."""
    taste, rng = random.Random(str(author)), random.Random(f"{author} {place}")
    nouns, end = taste.sample(NOUNS, 5), taste.choice([".", "!", "...", "?"])

    def name():  # Sentences that differed in only a few words would count as copies.
        return "".join(rng.choices(string.ascii_lowercase, k=5)).title()

    return [
        f"The {rng.choice(nouns)} of {name()} {rng.choice(VERBS)} {rng.choice(nouns)}s in {name()}{end}"
        for _ in range(count)
    ]


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def write_wangs_corpora(folder):
    for name, (train, test, files) in LUAR.items():
        for file in files:
            authors = range(100, 100 + test) if re.search("queries|targets", file) else range(train)
            # The first training author has more documents than the other profiles take.
            records = (
                {"author_id": author, "syms": sentences((name, author), 17 if author else 60, file)}
                for author in authors
            )
            write(folder / name / f"{file}.jsonl", map(json.dumps, records))

    rng = random.Random(0)
    columns = "mid,retweeted_status_mid,uid,retweeted_uid,source,image,text,geo,created_at,deleted_last_seen"
    for week in range(1, 53):
        day = pd.Timestamp("2012-01-02") + pd.Timedelta(weeks=week - 1)
        # The last author posts too seldom for the paper.
        posts = [
            f"m{week}x{author},,u{author},,web,0,{''.join(rng.choices(HAN, k=12))}。,,{day},,"
            for author in range(21 if week % 4 else 20)
        ]
        write(folder / "weiboscope" / f"week{week}.csv", [f"{columns},permission_denied", *posts])

    styles = ["bible", "joyce", "switchboard"]
    write(folder / "cds" / "train.txt", [text for style in styles for text in sentences(style, 12)])
    write(folder / "cds" / "train.label", [style for style in styles for _ in range(12)])
    articles = (
        f'<REUTERS NEWID="{topic}{row}"><DATE>3-MAR-1987</DATE><TOPICS><D>topic{topic}</D></TOPICS>'
        f"<TEXT><BODY>{text}\n Reuter\n&#3;</BODY></TEXT></REUTERS>"
        for topic in (1, 2)
        for row, text in enumerate(sentences(f"topic {topic}", 12))
    )
    write(folder / "reuters21578" / "reut2-000.sgm", articles)

    pairs = (f"{row % 2}\t1\t2\t" + "\t".join(sentences(row, 2)) for row in range(6))
    file = write(folder / "msr_paraphrase_train.txt", ["Quality\t#1 ID\t#2 ID\t#1 String\t#2 String", *pairs])
    install("mrpc", {file.name: file})


def write_terreaus_corpora(folder):
    books = [(f"PG{author}{book}", f"writer {author}") for author in range(1, 9) for book in range(2)]
    write(
        folder / "spgc" / "metadata" / "metadata.csv",
        ["id,title,author,language", *(f"{book},A book,{author},['en']" for book, author in books)],
    )
    for book, author in books:
        write(folder / "spgc" / "data" / "text" / f"{book}_text.txt", sentences(author, 6, book))
    for author in range(9000, 9008):
        posts = (f"<date>30,June,2004</date>\n<post>{text}</post>" for text in sentences(author, 4))
        write(folder / "blogs" / f"{author}.male.30.Arts.Leo.xml", ["<Blog>", *posts, "</Blog>"])
    files = [write(folder / "lyrics" / f"band{band}.txt", sentences(f"band {band}", 33)) for band in range(8)]
    install("lyrics", {file.name: file for file in files})


def install(name, files):
    """`stylelib data fetch` takes only the pinned files, so ours go into the cache by its last step."""
    study.stored_at(name).parent.mkdir(exist_ok=True)
    study.BUILDERS[name](files, study.Counts()).to_parquet(study.stored_at(name))


@pytest.fixture(scope="module")
def paper(home):
    """Run the five notebooks under paper.yml with other models and sizes, and nothing else changed."""
    write_wangs_corpora(home / "data" / "paper")
    write_terreaus_corpora(home / "data" / "paper")
    models = home / "models"
    tiny_models.sentence_transformer(models / "sbert")
    tiny_models.chinese_bert(models / "chinese")
    tiny_models.strap(models / "strap")
    tiny_models.roberta(models / "roberta-large", layers=17)
    tiny_models.stanza_pipeline(models / "stanza")

    profile = load_profile("paper")
    profile |= {
        "backbone": "models/sbert",
        "sbert": "models/sbert",
        "chinese_backbone": "models/chinese",
        "paraphraser": "models/strap",
        "bertscore_model": "models/roberta-large",
        "encoders": {"USE": "models/sbert"},  # The real one needs TensorFlow, and has a test of its own.
        "backbone_layers": 1,
        "trained_layers": 1,
        "chinese_layers": 2,
        "training_steps": 2,
        "chunk_documents": 64,
        "seeds": 1,
        "group_sizes": [1, 2],
        "corpora": {
            name: spec | {"authors": 8} | ({"texts": 2} if "exact" in spec else {})
            for name, spec in profile["corpora"].items()
        },
        "folds": 2,
        "topics": 2,
        "content_info_epochs": 1,
        "doc2vec_epochs": 1,
    }
    (home / "notebooks" / "profiles" / "paper.yml").write_text(yaml.safe_dump(profile, sort_keys=False))
    with pytest.MonkeyPatch.context() as patch, kernel.in_process():
        patch.chdir(home)
        patch.setenv("STANZA_RESOURCES_DIR", str(models / "stanza"))
        assert main(["run", "--profile", "paper"]) == 0
        yield {name: load_measurements(home / "data" / "results" / "paper" / name) for name in EXPERIMENTS}
    for name in ("mrpc", "lyrics"):
        study.stored_at(name).unlink()


def test_masking_keeps_the_papers_splits_and_tags_with_stanza(paper):
    record, tables = paper["masking"]
    sizes = tables["domains"].set_index("domain")[["training authors", "test authors"]]
    assert sizes.T.to_dict("list") == {"Reddit": [4, 5], "Amazon": [4, 6], "fanfic": [4, 5]}
    assert len(tables["ranks"]) == 3 * 4 * (5 + 6 + 5)  # Training domains, schemas, queries.
    assert any("stanza" in name for name in record["models"])
    assert "en_core_web_sm" not in record["models"]


def test_weibo_has_its_own_backbone_and_the_mean_share(paper):
    record, tables = paper["tertle"]
    weibo = tables["ranks"].query("train == 'Weibo' or test == 'Weibo'")
    assert (set(weibo["train"]), set(weibo["test"]), weibo["query"].nunique()) == ({"Weibo"}, {"Weibo"}, 20)
    # Matched in tokens, as far as rounding to whole words in so few documents allows.
    shares = tables["shares"].pivot(index="schema", columns="domain", values="tokens")
    assert list(shares.pop("Weibo")) == pytest.approx(list(shares.mean(axis=1)), abs=0.01)
    assert "models/chinese" in record["models"]


def test_paraphrasing_trains_on_the_middle_set_and_tests_all_three_uars_on_its_queries(paper):
    tables = paper["paraphrase"].tables
    assert tables["domains"]["corpus"][0] == "raw_all"
    assert tables["growing"].groupby("authors")["query"].nunique().to_dict() == {4: 7, 6: 7, 8: 7}
    middle = tables["growing"].query("authors == 6")
    assert list(middle["rank"]) == list(
        tables["ranks"].query("domain == 'Reddit' and encoder == 'UAR'")["rank"]
    )
    assert set(tables["references"]["source"]) == {"MRPC+", "MRPC-"}


def test_generalisation_and_regression_have_all_their_encoders_and_corpora(paper):
    tables = paper["generalisation"].tables
    assert set(tables["eer"]["encoder"]) == {"SBERT", "UAR 4", "UAR 6", "UAR 8"}
    assert list(tables["corpora"]["labels"]) == ["bible, joyce and switchboard", "topic1 and topic2"]
    errors = paper["regression"].tables["errors"]
    assert errors.query("encoder == 'USE'").groupby("corpus").size().to_dict() == dict.fromkeys(
        ["Gutenberg", "blogs", "lyrics"], 301
    )


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_no_chapter_calls_the_papers_corpora_or_models_stand_ins(paper, home, name):
    shown = kernel.shown(home / "_build" / "notebooks" / "paper" / f"{name}.ipynb")
    assert "under the profile paper" in shown and not re.search(r"\bnan\b", shown)
    assert [caution for caution in CAUTIONS[name] if caution in shown] == []


def test_both_workers_take_jobs_and_results_keep_their_order(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def job(number):
        # Relative to the notebook's folder, as a model's path may be. No job ends until both have one.
        Path(str(os.getpid())).touch()
        for _ in range(600):
            if len(list(Path().iterdir())) == 2:
                break
            time.sleep(0.1)
        return number**2, os.getpid()

    squares, workers = zip(*spread(job, [(3,), (1,), (2,), (3,)], cluster.address), strict=True)
    assert squares == (9, 1, 4, 9)
    assert set(workers) == {process.pid for process in cluster.workers.values()}
    assert spread(job, [], cluster.address) == []
    assert not list(cache.folder().glob("*/jobs"))


def test_a_mistake_on_a_worker_comes_back_as_itself(cluster):
    def job():
        raise StylelibError("Too few authors: give more.")

    with pytest.raises(StylelibError, match="Too few authors"):
        spread(job, [()], cluster.address)


def test_workers_need_the_notebooks_cache_folder(cluster, tmp_path, monkeypatch):
    monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path))
    with pytest.raises(StylelibError, match="set STYLELIB_CACHE to one shared folder"):
        spread(abs, [(1,)], cluster.address)


def test_workers_need_the_notebooks_libraries(cluster, monkeypatch):
    ours = provenance.libraries() | {"torch": "0.1"}
    monkeypatch.setattr(provenance, "libraries", lambda: ours)
    with pytest.raises(StylelibError, match=r"lacks torch 0\.1: start it from"):
        spread(abs, [(1,)], cluster.address)


def test_a_cluster_gives_the_same_tables_when_a_worker_is_killed(paper, home, cluster):
    address, victim = next(iter(cluster.workers.items()))
    over = threading.Event()

    def has_done_one_job_and_is_at_another(dask_worker):
        return bool(dask_worker.data and dask_worker.active_keys)

    def kill():
        while not over.wait(0.02):
            if cluster.client.run(has_done_one_job_and_is_at_another, workers=[address])[address]:
                return victim.kill()

    for folder in cache.folder().glob("UAR *"):
        shutil.rmtree(folder)
    killer = threading.Thread(target=kill)
    killer.start()
    try:
        assert main(["run", "masking", "--profile", "paper", "-p", "scheduler", cluster.address]) == 0
    finally:
        over.set()
        killer.join()
    assert victim.poll() == -9
    record, tables = load_measurements(home / "data" / "results" / "paper" / "masking")
    assert record["workers"] and record["models"] == paper["masking"].record["models"]
    for name, local in paper["masking"].tables.items():
        pd.testing.assert_frame_equal(tables[name], local, check_exact=True)
