"""The corpora of short texts: Reddit comments, IMDb reviews, Weibo posts, blogs and lyrics."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta

import pandas as pd

from stylelib.cache import progress
from stylelib.corpora.corpus import EPISODE_LENGTH, MIN_DOCUMENTS
from stylelib.corpora.formats import with_named_month
from stylelib.corpora.study import cleaning
from stylelib.corpora.study.cleaning import Authors, Counts, Document, Files, finish, in_time_order, rewritten

_EPOCH = datetime(1970, 1, 1)
_GONE = ("[deleted]", "[removed]")
_BOT_NAME = re.compile(r"(?<!ro)(?<!tal)bot[-_\d]*$|^automoderator$|modteam$", re.I)
_BOT_TEXT = re.compile(r"\bI(?: am|['’]m) a (?:ro)?bot\b", re.I)
_TEMPLATE = 25  # characters that a template has in common at its start or end
# A quotation runs to the next blank line. `>!` opens a spoiler, and `>:(` or `>.<` is a face.
_QUOTATION = re.compile(r"^ *>(?![!:;]|[._]?<|[._]>).*(?:\n.+)*\n*", re.M)
# The editor writes this entity to hold an empty paragraph open.
_SPACER = re.compile(r"^&#x200B;$\n*", re.M)


def reddit(files: Files, count: Counts, minimum: int = MIN_DOCUMENTS) -> pd.DataFrame:
    """A row a comment, with the subreddit as its topic. The source has a JSON file a thread."""
    everyone: Authors = defaultdict(list)
    authors: Authors = defaultdict(list)
    for name, path in progress(files.items(), "reddit", unit=" threads"):
        thread = json.loads(path.read_bytes())
        waiting = list(thread["comments"].values())
        while waiting:
            comment = waiting.pop()
            waiting += comment.get("replies", {}).values()
            author = comment["author"] or _GONE[0]
            time = _EPOCH + timedelta(seconds=comment["created"])
            everyone[author].append(Document(comment["text"], time, topic=name.partition("/")[0]))
            if not thread["over_18"]:
                authors[author].append(everyone[author][-1])
    count("comments", everyone)
    count("outside over-18 threads", authors)
    authors.pop(_GONE[0], None)
    authors = rewritten(in_time_order(authors), lambda _, text: "" if text in _GONE else text)
    authors = count.at_least(EPISODE_LENGTH, count("not deleted or removed", authors))
    authors = {author: comments for author, comments in authors.items() if not _is_bot(author, comments)}
    authors = rewritten(count("not by bots or templated accounts", authors), _unquoted)
    authors = count("without quotations and signatures", cleaning.without_stock_phrases(authors))
    return finish("reddit", authors, count, minimum)


def _is_bot(author: str, comments: list[Document]) -> bool:
    openings = {comment.text[:_TEMPLATE] for comment in comments}
    endings = {comment.text[-_TEMPLATE:] for comment in comments}
    confessions = sum(bool(_BOT_TEXT.search(comment.text)) for comment in comments)
    half = len(comments) / 2
    return bool(_BOT_NAME.search(author)) or min(len(openings), len(endings)) <= half or confessions >= half


def _unquoted(author: str, text: str) -> str:
    text = cleaning.unescape(_SPACER.sub("", _QUOTATION.sub("", text)))
    return "" if _names_author(author, text) else text


def _names_author(author: str, text: str) -> bool:
    """Whether a user name stands in `text` as a word of its own, in any case."""
    name, text = author.lower(), text.lower()
    return name in text and bool(re.search(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", text))


_BREAK = re.compile(r"<br/>|</li>")
# Only IMDb's own tags: a reviewer's <sigh> is part of the text.
_TAG = re.compile(r"</?(?:ul|li|a)>|<a [^<>]*>")
_ADDRESS = re.compile(r"https?://|www\.|\w\.(?:com|net|org|co\.uk)\b", re.I)
_SIGN_OFF = 200  # characters at most


def reviews(files: Files, count: Counts, minimum: int = MIN_DOCUMENTS) -> pd.DataFrame:
    """A row a review, with the film as its topic. The source has a CSV file a film."""
    # Two passes, because most of the gigabyte is by people who wrote a review or two.
    written = Counter(row["username"] for _, row in _reviews(files))
    count["reviews"] = {"authors": len(written), "rows": written.total()}
    authors: Authors = defaultdict(list)
    for film, row in _reviews(files):
        if written[row["username"]] >= EPISODE_LENGTH:
            text = cleaning.as_windows_1252(_TAG.sub("", _BREAK.sub("\n", row["review"])))
            time = with_named_month(*row["date"].split())
            authors[row["username"]].append(Document(text.strip(), time, topic=film))
    authors = cleaning.without_stock_phrases(in_time_order(count.at_least(EPISODE_LENGTH, authors)))
    return finish("reviews", count("without signatures", rewritten(authors, _unsigned)), count, minimum)


def _reviews(files: Files) -> Iterator[tuple[str, dict[str, str]]]:
    for name, path in progress(files.items(), "reviews", unit=" films"):
        # This copy has a few added rows that hold only a name and a rating.
        yield from ((name.removesuffix(".csv"), row) for row in cleaning.csv_rows(path) if row["review"])


def _unsigned(author: str, text: str) -> str:
    """A review less closing sentences with its author's name or an address. Empty if the name remains."""
    parts = cleaning.GAP.split(text)
    while len(parts) > 1 and len(last := parts[-1]) <= _SIGN_OFF:
        if not (_names_author(author, last) or _ADDRESS.search(last)):
            break
        del parts[-2:]
    return "" if _names_author(author, text := "".join(parts)) else text


# Thousands of apps post for their users, so it is the places where people type that are listed:
# phones, browsers, Weibo's own clients and fan pages.
_TYPED_IN = re.compile(
    r"^$|iphone|ipad|ios|android|weibo|weico|huawei|honor|galaxy|oppo|vivo|oneplus|xperia|htc|nokia|smartisan"
    r"|客户端|浏览器|手机|超话|短信|彩信|微博(?:桌面|国际版|视频|云剪)|专业版微博|皮皮时光机|秒拍"
    r"|华为|荣耀|三星|小米|红米|魅族|魅蓝|索尼|诺基亚|联想|一加",
    re.I,
)
_SHARING_APP = re.compile(r"哔哩哔哩|美图|新闻|音乐|优酷|土豆|淘宝|豆瓣|知乎")
# What share buttons, games and lotteries write, from any device.
_APP_WORDING = re.compile(
    r"^(?:分享|转发微博|轉發微博|Repost|我?发[布表起]了|我(?:刚刚?)?(?:参与|分享|上传|更新|回答|评论|赞|领取)了"
    r"|我正?在 ?#|我正在[看听]|我在这里|我今天在#|今天我已经行走|直播中)"
    r"|[(（] ?(?:分享自|来自|通过|使用) ?[@#]|的红包|微博问答|微博等级|微博会员|勋章|微博抽奖平台|此微博已被"
    r"|微博运动|淘宝】|音悦台|微卡社区"
)
# What Weibo adds to a post: a video's caption, a fan page's name, labels for links, and a place.
_CAPTION = re.compile(r"(?<!\S)\S{0,30}的(?:微博|秒拍|美拍|酷燃)(?:视频|故事)(?: \.)?")
_LABEL = re.compile(r"^[^\s#]{1,20}超话|\[超话\]|网页链接|查看图片|秒拍视频|\.\.\.全文|[\u200b\ue627]")
_PLACE = re.compile(r"\s(?:[一-鿿]{2,4}·|我在(?:这里)?:)\S*\s*$")
_HASHTAG = re.compile(r"#[^#]+#")


def weibo(files: Files, count: Counts) -> pd.DataFrame:
    """A row a post, with its first hashtag as its topic. The column of locations is never used."""
    accounts = {name.partition("/")[0] for name in files}
    any_account = re.compile("|".join(map(re.escape, sorted(accounts))), re.I)
    everyone: Authors = {}
    authors: Authors = {}
    for name, path in progress(files.items(), "weibo", unit=" timelines"):
        author = name.partition("/")[0]
        everyone[author], authors[author] = [], []
        # Timelines run backwards, and dates are by day.
        for row in reversed(list(cleaning.csv_rows(path))):
            hashtag = row["话题"].partition(",")[0]
            topic = hashtag if hashtag and not any_account.search(hashtag) else None
            everyone[author].append(Document(row["正文"], datetime.fromisoformat(row["日期"]), topic=topic))
            by_app = _SHARING_APP.search(row["工具"]) or _APP_WORDING.search(row["正文"])
            if _TYPED_IN.search(row["工具"]) and not by_app:
                authors[author].append(everyone[author][-1])
    count("posts", everyone)
    authors = in_time_order(count("not made by an app", authors))
    authors = count("without forwarded chains", rewritten(authors, lambda _, text: text.partition("//@")[0]))
    return finish("weibo", count("without captions and own names", rewritten(authors, _uncaptioned)), count)


def _uncaptioned(author: str, text: str) -> str:
    # A caption can follow the text with no space, and then only the name shows where it starts.
    text = _CAPTION.sub("", text.replace(f"{author}的", f" {author}的"))
    text = _PLACE.sub("", _LABEL.sub("", text))
    text = _HASHTAG.sub(lambda hashtag: "" if author in hashtag[0] else hashtag[0], text)
    only_hashtags = not _HASHTAG.sub("", text).strip()
    return "" if only_hashtags or author.lower() in text.lower() else text


_MIN_POSTS = 50
_DATE_LINE = re.compile(rb"^(\d\d?,[^,\d\s]+,\d{4}|,,)\r?$", re.M)
_LINK_MARK = re.compile(r" *urlLink *")


def blogs(files: Files, count: Counts) -> pd.DataFrame:
    """A row a post, with the blogger's industry as its topic. This copy has lost its XML tags."""
    authors: Authors = {}
    for name, path in progress(files.items(), "blogs", unit=" bloggers"):
        number, _gender, _age, industry, *_ = name.rpartition("/")[2].split(".")
        authors[number] = list(_posts(path.read_bytes(), None if industry == "indUnk" else industry))
    authors = count.at_least(_MIN_POSTS, in_time_order(count("posts by adults", authors)), "in files of")
    authors = rewritten(authors, lambda _, text: cleaning.unescape(_LINK_MARK.sub(" ", text)))
    # Members of a team blog each have all its posts, and these must go before signatures make them differ.
    authors = count("without copies and team blogs", cleaning.without_repeats(count("not empty", authors)))
    authors = count("without signatures", cleaning.without_stock_phrases(authors))
    return finish("blogs", authors, count, _MIN_POSTS)


def _posts(blog: bytes, topic: str | None) -> Iterator[Document]:
    # Decoded post by post, because one file can hold two encodings.
    parts = list(map(cleaning.decoded, _DATE_LINE.split(blog)))
    for day, post in zip(parts[1::2], parts[2::2], strict=True):
        yield Document(post, with_named_month(*day.split(",")), topic=topic)


# Who sings next, or an editor's note, which may run over a few lines.
_BRACKETED = re.compile(r"\[[^\[\]]{0,400}\]")
_HEADING = re.compile(
    r"\W*(?:(?:repeat |pre-?)?(?:chorus|verse|hook|bridge|intro|outro|refrain)[\W\dx]*|(?-i:[IVXLC]+)\.)",
    re.I,
)


def lyrics(files: Files, count: Counts) -> pd.DataFrame:
    """A row a verse, which is a line of the artist's file."""

    def verses(text: str) -> list[str]:
        return [line.strip() for line in text.split("\n") if re.search("[A-Za-z]", line)]

    texts = {name.removesuffix(".txt"): path.read_text(encoding="utf-8-sig") for name, path in files.items()}
    count("lines", {artist: verses(text) for artist, text in texts.items()})
    texts.pop("Lil_Wayne", None)  # A second copy of lil-wayne.
    count("one file an artist", {artist: verses(text) for artist, text in texts.items()})
    authors = {
        artist: [Document(line) for line in verses(_BRACKETED.sub("", text)) if not _HEADING.fullmatch(line)]
        for artist, text in texts.items()
    }
    return finish("lyrics", count("without labels and notes", authors), count)
