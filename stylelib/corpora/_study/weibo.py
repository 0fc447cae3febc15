"""Weibo timelines: a CSV file an account, in a folder that has the account's name."""

import re
from datetime import datetime

import pandas as pd

from stylelib.cache import progress
from stylelib.corpora._study import filters
from stylelib.corpora._study.filters import Authors, Counts, Document, count
from stylelib.corpora._study.sources import Files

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


def build(files: Files, counts: Counts) -> pd.DataFrame:
    """A row a post, with its first hashtag as its topic. The column of locations is never used."""
    accounts = {name.partition("/")[0] for name in files}
    any_account = re.compile("|".join(map(re.escape, sorted(accounts))), re.I)
    everyone: Authors = {}
    authors: Authors = {}
    for name, path in progress(files.items(), "weibo", unit=" timelines"):
        author = name.partition("/")[0]
        everyone[author], authors[author] = [], []
        # Timelines run backwards, and dates are by day.
        for row in reversed(list(filters.csv_rows(path))):
            hashtag = row["话题"].partition(",")[0]
            topic = hashtag if hashtag and not any_account.search(hashtag) else None
            everyone[author].append(Document(row["正文"], datetime.fromisoformat(row["日期"]), topic=topic))
            if _is_typed(row["工具"], row["正文"]):
                authors[author].append(everyone[author][-1])
    count(counts, "posts", everyone)
    count(counts, "not made by an app", authors)

    authors = filters.rewritten(filters.in_time_order(authors), lambda _, text: text.partition("//@")[0])
    count(counts, "without forwarded chains", authors)
    authors = filters.rewritten(authors, _own_words)
    count(counts, "without captions and own names", authors)
    return filters.finish("weibo", authors, counts)


def _is_typed(tool: str, text: str) -> bool:
    return bool(_TYPED_IN.search(tool)) and not (_SHARING_APP.search(tool) or _APP_WORDING.search(text))


def _own_words(author: str, text: str) -> str:
    # A caption can follow the text with no space, and then only the name shows where it starts.
    text = _CAPTION.sub("", text.replace(f"{author}的", f" {author}的"))
    text = _PLACE.sub("", _LABEL.sub("", text))
    text = _HASHTAG.sub(lambda hashtag: "" if author in hashtag[0] else hashtag[0], text)
    only_hashtags = not _HASHTAG.sub("", text).strip()
    return "" if only_hashtags or author.lower() in text.lower() else text
