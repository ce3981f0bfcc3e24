"""A Hugging Face tokenizer, restated as GGUF metadata."""

import json
import re
from pathlib import Path
from typing import Any

import gguf
from gguf import TokenType

from rsi.errors import UsageError

BYTE_TOKEN = re.compile(r"<0x[0-9A-F]{2}>")
LLAMA_3_SPLIT = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# The steps that split text into words, and llama.cpp's name for each sequence of them.
SPLITTERS = {
    ("ByteLevel",): "gpt-2",
    ("Digits", "ByteLevel"): "smollm",
    (LLAMA_3_SPLIT, "ByteLevel"): "llama-bpe",
}


def add_vocabulary(writer: gguf.GGUFWriter, folder: Path, size: int) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    if tokenizer["model"]["type"] != "BPE":
        raise UsageError(f"its {tokenizer['model']['type']} tokenizer is not converted")
    sentencepiece = bool(tokenizer["model"].get("byte_fallback"))
    if sentencepiece:
        writer.add_tokenizer_model("llama")
        writer.add_token_scores([-float(rank) for rank in range(size)])  # earlier ones merge first
    else:
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre(_splitter(tokenizer["pre_tokenizer"]))
    tokens, types = zip(*_tokens(tokenizer, size), strict=True)
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    special = gguf.SpecialVocab(folder, load_merges=not sentencepiece, n_vocab=size)
    if special.chat_template is None:
        raise UsageError("it has no chat template, so it is not an instruction-tuned model")
    special.add_to_gguf(writer, quiet=True)


def _tokens(tokenizer: dict[str, Any], size: int) -> list[tuple[str, TokenType]]:
    known = {
        index: (token, TokenType.BYTE if BYTE_TOKEN.fullmatch(token) else TokenType.NORMAL)
        for token, index in tokenizer["model"]["vocab"].items()
    }
    for added in tokenizer["added_tokens"]:
        kind = TokenType.CONTROL if added["special"] else TokenType.USER_DEFINED
        known[added["id"]] = added["content"], kind
    return [known.get(index, (f"[PAD{index}]", TokenType.UNUSED)) for index in range(size)]


def _splitter(pre_tokenizer: dict[str, Any]) -> str:
    steps = tuple(
        step.get("pattern", {}).get("Regex", step["type"])
        for step in pre_tokenizer.get("pretokenizers", [pre_tokenizer])
    )
    if steps not in SPLITTERS:
        raise UsageError("its tokenizer splits words in a way that is not converted")
    return SPLITTERS[steps]
