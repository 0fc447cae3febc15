"""Dates with the month in words, read without the locale."""

from datetime import datetime

# English first, then the other languages that bloggers had their dates in.
_MONTH_NAMES = (
    "january janeiro janvier enero januar januari gennaio jaanuar ianuarie",
    "february fevereiro février febrero februar februari febbraio veebruar februarie",
    "march março mars marzo märz maart märts martie",
    "april abril avril aprile aprill aprilie",
    "may maio mai mayo maggio mei maj",
    "june junho juin junio juni giugno juuni iunie",
    "july julho juillet julio juli luglio juuli iulie",
    "august agosto août augusti augustus",
    "september setembro septembre septiembre settembre septembrie",
    "october outubro octobre octubre oktober ottobre oktoober octombrie",
    "november novembro novembre noviembre noiembrie",
    "december dezembro décembre diciembre dezember dicembre desember detsember decembrie",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}


def date(day: str, month: str, year: str) -> datetime | None:
    """The date, or None if a part of it is missing or unknown."""
    try:
        return datetime(int(year), _MONTHS[month.lower()], int(day))
    except (KeyError, ValueError):
        return None
