"""Names that only copies of earlier releases' notebooks need. Nothing in stylelib uses them."""

# By package, where each name now is.
ALIASES = {
    "stylelib.corpora": {"audit_sample": f"{__name__}.wrappers:audit_sample"},
    "stylelib.encoders": {
        "Entrant": "stylelib.card:AuditedEncoder",
        "load_entrants": "stylelib.card:load_audited",
    },
    "stylelib.report": {
        "Card": f"{__name__}.wrappers:Card",
        "reported": "stylelib.claims:reported",
        "schema_name": "stylelib.text:schema_name",
        "say_grid": f"{__name__}.wrappers:say_grid",
        "score_format": "stylelib.measures:score_format",
        "show_grid": f"{__name__}.wrappers:show_grid",
        "show_grid_tests": f"{__name__}.wrappers:show_grid_tests",
        "show_kept": f"{__name__}.wrappers:show_kept",
        "verdicts": "stylelib.claims:verdicts",
    },
    "stylelib.runs": {"growing_sets": "stylelib.corpora:growing_sets"},
}
