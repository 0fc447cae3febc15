"""What each chapter says when it runs on a stand-in. `smoke` must show all of it, and `paper` none."""

BROWN = "The Brown corpus"
CAUTIONS = {
    "masking": [BROWN],
    "tertle": [BROWN, "trains on no Chinese"],
    "paraphrase": [BROWN, "has no MRPC or STRAP pairs"],
    "generalisation": [BROWN],
    "regression": [BROWN],
}
