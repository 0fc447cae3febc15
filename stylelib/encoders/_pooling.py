"""How a sentence-transformers model turns its tokens' vectors into a document's."""

from typing import Any

from stylelib.errors import StylelibError


def _place(model: Any) -> int | None:
    return next((at for at, part in enumerate(model) if hasattr(part, "pooling_output_dimension")), None)


def own_pooling(model: Any) -> str | None:
    if (place := _place(model)) is None:
        return None
    # sentence-transformers 5.3 has only the method.
    mode = getattr(model[place], "pooling_mode", None) or model[place].get_pooling_mode_str()
    return mode if isinstance(mode, str) else "+".join(mode)


def set_pooling(model: Any, pooling: str, name: str) -> None:
    """Put `pooling` in place of the model's own. Any layers after that stay."""
    transformer = getattr(model[0], "auto_model", None)
    if transformer is None or (place := _place(model)) is None:
        raise StylelibError(f"The model {name!r} has no pooling to replace: name it without `pooling`.")
    if pooling == "pooler":
        forward = transformer.forward

        # sentence-transformers reads only the tokens' vectors, so the pooler's stands in for them.
        def pooled(**inputs: Any) -> Any:
            output = forward(**inputs)
            output.last_hidden_state = output.pooler_output[:, None].expand_as(output.last_hidden_state)
            return output

        transformer.forward, pooling = pooled, "cls"
    own = model[place]
    model[place] = type(own)(transformer.config.hidden_size, pooling, include_prompt=own.include_prompt)
