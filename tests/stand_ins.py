"""What each chapter says when it runs on a stand-in. `smoke` must show all of it, and `paper` none."""

BROWN = "The Brown corpus"
CAUTIONS = {
    "masking": [BROWN],
    "tertle": [BROWN, "has no Chinese authors"],
    "paraphrase": [
        BROWN,
        "has no MRPC or STRAP pairs",
        "paraphraser is “flan-t5-small-distilled-from-strap”, unlike",
    ],
    "generalisation": [BROWN],
    "regression": [BROWN],
}
