"""Whether a card can have its row for the style encoder, which the user did not ask for."""

from collections.abc import Callable
from contextlib import suppress

from stylelib.card.sample import Sample
from stylelib.encoders import Encoder
from stylelib.encoders.loading import STYLE
from stylelib.encoders.style import load_style
from stylelib.errors import StylelibError


def fair_sample(draw: Callable[..., Sample], encoders: dict[str, Encoder], language: str) -> Sample:
    """The sample for `encoders`, from which that row is taken out if the sample cannot test it fairly.

    Its training authors are passed over only where as many others can take their places.
    """
    sample = draw(trained=[one for one in encoders.values() if one.kind != "baseline"])
    if STYLE not in encoders or encoders[STYLE].kind != "baseline":
        return sample
    why = "it reads only English"
    # Both the second draw and an author in another script are refused by an error.
    with suppress(StylelibError):
        if (language or sample.everyone.language()) == "en":
            load_style().encode(sample.queries + sample.targets)
            if not (seen := sample.everyone.known_to(encoders[STYLE], sample.names)):
                return sample
            why = f"it was trained on {len(seen):,} of these authors"
            other = draw(trained=encoders.values())
            if len(other.names) >= len(sample.names) and other.documents >= sample.documents:
                return other
    del encoders[STYLE]
    sample.notes.append(f"The baseline “{STYLE}” is left out, as {why}.")
    return sample
