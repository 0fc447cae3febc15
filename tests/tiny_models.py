"""Tiny models with the architecture and files of the papers' own. Each function returns its folder."""

import json
import shutil
import string
import tempfile
from pathlib import Path

import torch
from safetensors.torch import save_file

from stylelib.models import locate

_SIZES = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 64}
_ROBERTA = {"vocab_size": 50265, "max_position_embeddings": 514, "type_vocab_size": 1, "layer_norm_eps": 1e-5}
_STRAP_TOKENS = ["<dense-vectors>", "<tokens>", "<verb>", "<ARG0>", "<ARG1>", "<global-dense-vectors>"]

# A plus sign joins the words of one token. A token that they do not spell stands before an equals sign.
TREEBANK = [
    "We/PRON sold/VERB the/DET old/ADJ boat/NOUN ./PUNCT",
    "I/PRON do/AUX+n't/PART like/VERB London/PROPN ./PUNCT",
    "The/DET dog/NOUN+'s/PART bowl/NOUN is/AUX empty/ADJ ./PUNCT",
    "We/PRON are/AUX gon/VERB+na/PART win/VERB easily/ADV ./PUNCT",
    "Please/INTJ gimme=give/VERB+me/PRON the/DET map/NOUN ./PUNCT",
]


def _start(folder):
    torch.manual_seed(0)
    Path(folder).mkdir(parents=True, exist_ok=True)
    return Path(folder)


def _write(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


def _roberta_tokenizer(folder):
    for name in ("tokenizer.json", "vocab.json", "merges.txt"):
        shutil.copyfile(locate("FacebookAI/roberta-base").folder / name, folder / name)
    _write(folder / "tokenizer_config.json", {"tokenizer_class": "RobertaTokenizer", "model_max_length": 512})


def roberta(folder, layers=2):
    """Like roberta-base and roberta-large. BERTScore knows the latter by its name, and reads layer 17."""
    from transformers import RobertaConfig, RobertaForMaskedLM

    folder = _start(folder)
    RobertaForMaskedLM(RobertaConfig(num_hidden_layers=layers, **_ROBERTA, **_SIZES)).save_pretrained(folder)
    _roberta_tokenizer(folder)
    return str(folder)


def sentence_transformer(folder):
    """Like paraphrase-distilroberta-base-v1, with two layers."""
    from transformers import RobertaConfig, RobertaModel

    folder = _start(folder)
    RobertaModel(RobertaConfig(num_hidden_layers=2, **_ROBERTA, **_SIZES)).save_pretrained(folder)
    _roberta_tokenizer(folder)
    modules = [
        {"idx": index, "name": str(index), "path": path, "type": f"sentence_transformers.models.{kind}"}
        for index, (kind, path) in enumerate([("Transformer", ""), ("Pooling", "1_Pooling")])
    ]
    _write(folder / "modules.json", modules)
    _write(folder / "sentence_bert_config.json", {"max_seq_length": 128, "do_lower_case": False})
    pooling = {"word_embedding_dimension": 32, "pooling_mode_mean_tokens": True}
    _write(folder / "1_Pooling" / "config.json", pooling)
    return str(folder)


def chinese_bert(folder):
    """Like chinese-bert-wwm, with two layers: pre-training heads, a `.bin` alone, and no stated length."""
    from transformers import BertConfig, BertForPreTraining

    folder = _start(folder)
    letters = string.ascii_lowercase + string.digits
    vocabulary = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *letters,
        *string.punctuation,
        *"，。！？、：",
    ]
    vocabulary += [f"##{letter}" for letter in letters] + [chr(code) for code in range(0x4E00, 0x9FA6)]
    (folder / "vocab.txt").write_text("\n".join(vocabulary) + "\n", encoding="utf-8")
    _write(folder / "tokenizer_config.json", {"init_inputs": []})
    config = BertConfig(vocab_size=len(vocabulary), num_hidden_layers=2, **_SIZES)
    config.save_pretrained(folder)
    weights = BertForPreTraining(config).state_dict()
    torch.save(weights, folder / "pytorch_model.bin", _use_new_zipfile_serialization=False)
    return str(folder)


def strap(folder):
    """Like STRAP's paraphraser: GPT-2 with nine added tokens at their real ids, and two unused tensors."""
    from transformers import GPT2Config, GPT2LMHeadModel

    folder = _start(folder)
    # RoBERTa's vocabulary is GPT-2's, with eight tokens more and in another order.
    source = locate("FacebookAI/roberta-base").folder
    tokens = [
        token
        for token in json.loads((source / "vocab.json").read_bytes())
        if token not in ("<s>", "<pad>", "</s>", "<unk>", "<mask>") and not token.startswith("madeupword")
    ]
    _write(folder / "vocab.json", {token: index for index, token in enumerate(tokens)})
    shutil.copyfile(source / "merges.txt", folder / "merges.txt")
    added = [*_STRAP_TOKENS, "<pad>", "<bos>", "<eos>"]
    _write(folder / "added_tokens.json", {token: index for index, token in enumerate(added, 50257)})
    roles = {f"{role}_token": f"<{role}>" for role in ("pad", "bos", "eos")}
    _write(folder / "special_tokens_map.json", roles | {"additional_special_tokens": _STRAP_TOKENS})
    # Large weights, so that the output depends on every detail of the input.
    config = GPT2Config(vocab_size=50266, n_embd=16, n_layer=2, n_head=2, initializer_range=0.5)
    config.save_pretrained(folder)
    weights = GPT2LMHeadModel(config).state_dict()
    weights["transformer.extra_embedding_project.weight"] = torch.zeros(16, 768)
    weights["transformer.extra_embedding_project.bias"] = torch.zeros(16)
    torch.save(weights, folder / "pytorch_model.bin")
    return str(folder)


def t5(folder, sentences=()):
    """Like flan-t5-small, with one layer. It has that tokenizer, or one that knows only `sentences`."""
    from transformers import AutoTokenizer, T5Config, T5ForConditionalGeneration

    tokenizer = AutoTokenizer.from_pretrained(locate("google/flan-t5-small").folder)
    tokenizer = tokenizer.train_new_from_iterator(sentences, vocab_size=200) if sentences else tokenizer
    tokenizer.save_pretrained(folder := _start(folder))
    sizes = {"d_model": 32, "d_ff": 32, "d_kv": 8, "num_heads": 2, "num_layers": 1}
    kind = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False, "decoder_start_token_id": 0}
    T5ForConditionalGeneration(T5Config(vocab_size=len(tokenizer), **sizes, **kind)).save_pretrained(folder)
    return str(folder)


def luar(folder):
    """Like LUAR-MUD, whose configuration names code of its own and says nothing of the backbone."""
    from transformers import RobertaConfig, RobertaModel

    folder = _start(folder)
    sizes = {"hidden_size": 128, "num_attention_heads": 2, "intermediate_size": 64, "num_hidden_layers": 2}
    network = torch.nn.Module()
    network.transformer = RobertaModel(RobertaConfig(**_ROBERTA, **sizes, initializer_range=0.1))
    network.linear = torch.nn.Linear(128, 512)
    save_file(network.state_dict(), folder / "model.safetensors", {"format": "pt"})
    _roberta_tokenizer(folder)
    config = {
        "model_type": "LUAR",
        "architectures": ["LUAR"],
        "auto_map": {"AutoConfig": "config.LUARConfig", "AutoModel": "model.LUAR"},
        "embedding_size": 512,
        "use_memory_efficient_attention": False,
        "q_bucket_size": 512,
        "k_bucket_size": 1024,
    }
    _write(folder / "config.json", config)
    for name in ("config.py", "model.py"):
        (folder / name).write_text("raise SystemExit('The code of the checkpoint was run.')\n")
    return str(folder)


def other_encoder(folder, kind, **settings):
    """An encoder of another `model_type`, with RoBERTa's tokenizer, which here states no limit."""
    from transformers import AutoConfig, AutoModel

    folder = _start(folder)
    settings = _SIZES | {"vocab_size": 50265, "num_hidden_layers": 2, "pad_token_id": 1} | settings
    AutoModel.from_config(AutoConfig.for_model(kind, **settings)).save_pretrained(folder)
    _roberta_tokenizer(folder)
    _write(folder / "tokenizer_config.json", {"tokenizer_class": "RobertaTokenizer"})
    return str(folder)


def bertweet(folder):
    """Like bertweet-base: 130 positions, no stated limit, and a tokenizer that needs bpe.codes."""
    from transformers import RobertaConfig, RobertaModel

    folder = _start(folder)
    (folder / "vocab.txt").write_text("".join(f"{piece} 1\n" for piece in ["figs", "fi@@", "g@@", "s", "g"]))
    (folder / "bpe.codes").write_text("f i 3\nfi g 2\nfig s</w> 1\n")
    settings = {"vocab_size": 10, "max_position_embeddings": 130, "tokenizer_class": "BertweetTokenizer"}
    RobertaModel(RobertaConfig(num_hidden_layers=1, **settings, **_SIZES)).save_pretrained(folder)
    return str(folder)


def pegasus(folder):
    """Like pegasus_paraphrase: spiece.model alone, and no position tables. Also gives the whole model."""
    from sentencepiece import SentencePieceTrainer
    from transformers import PegasusConfig, PegasusForConditionalGeneration

    folder = _start(folder)
    texts = iter([_conllu(sentence)[0] for sentence in TREEBANK])
    ids = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
    with (folder / "spiece.model").open("wb") as file:
        SentencePieceTrainer.train(sentence_iterator=texts, model_writer=file, vocab_size=32, **ids)
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    sizes = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    config = PegasusConfig(vocab_size=150, d_model=16, max_position_embeddings=60, init_std=0.5, **sizes)
    config.save_pretrained(folder)
    model = PegasusForConditionalGeneration(config).eval()
    weights = {name: value for name, value in model.state_dict().items() if "embed_positions" not in name}
    torch.save(weights, folder / "pytorch_model.bin")
    return str(folder), model


def _conllu(sentence):
    """The text of one of `TREEBANK`'s sentences, and its CoNLL-U."""
    forms, lines, number = [], [], 1
    for token in sentence.split():
        spelling, _, tagged = token.rpartition("=")
        words = [word.split("/") for word in tagged.split("+")]
        forms.append(spelling or "".join(word for word, _ in words))
        if len(words) > 1:
            lines.append([f"{number}-{number + len(words) - 1}", forms[-1], *"_" * 8])
        for word, tag in words:
            lines.append([number, word, word, tag, tag, "_", number - 1, "dep", "_", "_"])
            number += 1
    return " ".join(forms).replace(" .", "."), "".join("\t".join(map(str, line)) + "\n" for line in lines)


def stanza_pipeline(folder):
    """A STANZA_RESOURCES_DIR with an English tokeniser, expander and tagger, trained on `TREEBANK`."""
    from stanza.models import mwt_expander, tagger, tokenizer
    from stanza.models.common.pretrain import PretrainedWordVocab
    from stanza.utils.datasets import prepare_tokenizer_data

    folder = _start(folder)
    texts, trees = zip(*map(_conllu, TREEBANK * 4), strict=True)
    with tempfile.TemporaryDirectory() as scratch:
        text, gold, labels, tokens = (f"{scratch}/{name}" for name in "abcd")
        Path(text).write_text(" ".join(texts[:10]) + "\n\n" + "\n\n".join(texts[10:]) + "\n")
        Path(gold).write_text("\n".join(trees) + "\n")
        prepare_tokenizer_data.main([text, gold, "-o", labels, "-m", tokens])
        pretrain = str(folder / "en" / "pretrain" / "tiny.pt")
        # Written directly, since the way to convert word vectors differs between Stanza's versions.
        vocabulary = PretrainedWordVocab(["the", "boat"])
        vectors = torch.cat([torch.zeros(len(vocabulary) - 2, 2), torch.tensor([[0.5, 0.1], [-0.3, 0.4]])])
        Path(pretrain).parent.mkdir(parents=True)
        torch.save({"vocab": vocabulary.state_dict(), "emb": vectors}, pretrain)

        def train(module, processor, options, *files):
            place = ["--save_dir", str(folder / "en" / processor), "--save_name", "tiny.pt"]
            module.main([*options.split(), *files, *place, "--lang", "en", "--shorthand", "en_tiny", "--cpu"])

        train(
            tokenizer,
            "tokenize",
            "--steps 100 --lr0 0.02 --batch_size 8 --max_seqlen 60 --emb_dim 16 --hidden_dim 16 --dropout 0 "
            "--unit_dropout 0.05 --feat_unit_dropout 0 --split_mwt_prob 0",
            *["--txt_file", text, "--label_file", labels, "--mwt_json_file", tokens],
            *["--dev_txt_file", text, "--dev_label_file", labels],
        )
        data = ["--train_file", gold, "--eval_file", gold]
        train(mwt_expander, "mwt", "--dict_only", *data, "--gold_file", gold)
        train(
            tagger,
            "pos",
            "--max_steps 60 --lr 0.02 --hidden_dim 16 --num_layers 1 --no_char --word_emb_dim 16 "
            "--transformed_dim 4 --deep_biaff_hidden_dim 16 --composite_deep_biaff_hidden_dim 4 "
            "--tag_emb_dim 4 --word_cutoff 1 --dropout 0 --word_dropout 0.1 --eval_interval 60",
            *[*data, "--wordvec_pretrain_file", pretrain],
        )
    processors = ["tokenize", "mwt", "pos"]
    english = {name: {"tiny": {"md5": ""}} for name in [*processors, "pretrain"]}
    english["pos"]["tiny"]["dependencies"] = [{"model": "pretrain", "package": "tiny"}]
    english |= {"lang_name": "English", "packages": {"default": dict.fromkeys(processors, "tiny")}}
    _write(folder / "resources.json", {"en": english, "english": {"alias": "en"}})
    return str(folder)
