import pytest
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from stylelib import StylelibError
from stylelib.models import locate
from stylelib.text import paraphrase
from stylelib.text._paraphrasing import NO_REPEAT, PROMPT

MODEL = "google/flan-t5-small"


@pytest.mark.slow
def test_batched_decoding_is_what_generate_gives_one_by_one(brown, float32):
    sentences = brown.queries[0][:8]
    folder = locate(MODEL).folder
    model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    expected = []
    for sentence in sentences:
        inputs = tokenizer(PROMPT.format(sentence), return_tensors="pt")
        limit = inputs["input_ids"].shape[1]
        [output] = model.generate(**inputs, encoder_no_repeat_ngram_size=NO_REPEAT, max_new_tokens=limit)
        expected.append(
            tokenizer.decode(output, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        )
    assert paraphrase(sentences, model=MODEL) == expected
    assert expected != sentences


@pytest.mark.slow
def test_odd_texts_give_a_row_each():
    rewritten = paraphrase(["", "🙂🙂", "Yes", "very " * 5000], model=MODEL)
    assert len(rewritten) == 4
    assert rewritten[:2] == ["", "🙂🙂"]


def test_a_model_that_cannot_write_is_refused(tiny_backbone):
    with pytest.raises(StylelibError, match="of the right kind"):
        paraphrase(["A sentence."], model=tiny_backbone)
