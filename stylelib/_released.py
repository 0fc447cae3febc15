"""Names that only copies of earlier releases' notebooks need. Nothing in stylelib uses them."""

# By package, where each name now is.
ALIASES = {
    "stylelib.corpora": {"audit_sample": "stylelib.card:audit_sample"},
    "stylelib.encoders": {
        "Entrant": "stylelib.card._audited_encoders:Entrant",
        "load_entrants": "stylelib.card._audited_encoders:load_entrants",
    },
    "stylelib.report": {
        "Card": "stylelib.card._results:Card",
        "reported": "stylelib.claims:reported",
        "verdicts": "stylelib.claims:verdicts",
    },
    "stylelib.runs": {"growing_sets": "stylelib.corpora:growing_sets"},
}
