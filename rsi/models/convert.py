"""Llama-architecture safetensors to a quantised GGUF file, a few rows at a time, with numpy."""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Quant
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray

from rsi.errors import UsageError
from rsi.models.vocabulary import add_vocabulary

Config = dict[str, Any]

STORED_AS = {"BF16": Quant.BF16, "F16": Quant.F16, "F32": Quant.F32}
TENSORS_PER_LAYER = 9
SMALL_MODEL = 2_000_000_000  # weights; up to this, eight bits each fit a machine with 4 GB
BATCH = 1 << 18  # weights quantised at once: this many stay in the processor's cache


@dataclass(frozen=True)
class Tensor:
    name: str
    source: LocalTensor
    quant: Quant
    heads: int  # of a query or key projection; 0 for any other

    @property
    def byte_shape(self) -> tuple[int, ...]:
        return gguf.quant_shape_to_byte_shape(self.source.shape, self.quant)


@contextmanager
def converting(model: str) -> Iterator[None]:
    """Turns whatever is wrong with a model's files into one line."""
    fix = "set model to a GGUF file or repository"
    try:
        yield
    except UsageError as error:
        raise UsageError(f"cannot convert {model}: {error}; {fix}") from None
    except (FileNotFoundError, AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"a file is missing or damaged ({type(error).__name__}: {error})"
        raise UsageError(f"cannot convert {model}: {cause}; {fix}") from None


def check_architecture(config: Config) -> None:
    architecture = config.get("model_type")
    if architecture != "llama":
        raise UsageError(f"its architecture is {architecture!r}, and only 'llama' is converted")
    if "quantization_config" in config:
        raise UsageError("its weights are already quantised in another format")
    if (scaling := _rope(config)["rope_type"]) not in ("default", "llama3"):
        raise UsageError(f"its {scaling!r} position scaling is not converted")


def convert(
    folder: Path, target: Path, progress: Callable[[int, int], None], layers: Quant | None = None
) -> None:
    """`layers` is the quantisation of all but the embeddings; by default it follows the size."""
    config = json.loads((folder / "config.json").read_bytes())
    check_architecture(config)
    tensors = _tensors(folder, config, layers)
    writer = gguf.GGUFWriter(target, "llama")
    _add_shape(writer, config)
    add_vocabulary(writer, folder, config["vocab_size"])
    factors = _rope_factors(config)
    writer.add_tensor_info("rope_freqs.weight", factors.shape, factors.dtype, factors.nbytes)
    for tensor in tensors:
        shape = tensor.byte_shape
        writer.add_tensor_info(
            tensor.name, shape, np.dtype(np.uint8), math.prod(shape), tensor.quant
        )
    with closing(writer):
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        writer.write_tensor_data(factors)
        for done, tensor in enumerate(tensors, 1):
            writer.write_tensor_data(_quantise(tensor))
            progress(done, len(tensors))


def _tensors(folder: Path, config: Config, layers: Quant | None) -> list[Tensor]:
    sources = {
        name: source
        for file in sorted(folder.glob("model*.safetensors"))
        for name, source in SafetensorsLocal(file).tensors.items()
        if not name.endswith("inv_freq")  # derived from the config
    }
    outer = 2 if config.get("tie_word_embeddings") else 3  # embeddings, last norm and output
    if len(sources) < (needed := TENSORS_PER_LAYER * config["num_hidden_layers"] + outer):
        raise UsageError(f"its model*.safetensors hold {len(sources)} of {needed} tensors")
    small = sum(math.prod(source.shape) for source in sources.values()) < SMALL_MODEL
    layers = layers or (Quant.Q8_0 if small else Quant.Q4_0)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": _key_heads(config)}
    tensors = []
    for old, source in sources.items():
        name = names.get_name(old, try_suffixes=(".weight", ".bias"))
        if name is None or source.dtype not in STORED_AS:
            raise UsageError(f"its tensor {old} ({source.dtype}) is not converted")
        quant = _quant(name, source.shape, layers)
        tensors.append(Tensor(name, source, quant, heads.get(old.split(".")[-2], 0)))
    return tensors


def _quant(name: str, shape: tuple[int, ...], layers: Quant) -> Quant:
    if len(shape) == 1 or shape[-1] % 32:  # quantisation works on blocks of 32
        return Quant.F32
    return layers if name.startswith("blk.") else Quant.Q8_0


def _quantise(tensor: Tensor) -> NDArray[np.uint8]:
    source = tensor.source
    rows = source.mmap_bytes().reshape(source.shape[0], -1)
    order = np.arange(len(rows))
    if tensor.heads:  # the safetensors rotate a head's halves; llama.cpp rotates neighbours
        order = order.reshape(tensor.heads, 2, -1).swapaxes(1, 2).ravel()
    batches = np.array_split(order, min(len(rows), math.ceil(math.prod(source.shape) / BATCH)))
    weights = (gguf.dequantize(rows[batch], STORED_AS[source.dtype]) for batch in batches)
    return np.concatenate([gguf.quantize(part, tensor.quant) for part in weights]).view(np.uint8)


def _add_shape(writer: gguf.GGUFWriter, config: Config) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(_key_heads(config))
    writer.add_key_length(_head_size(config))
    writer.add_value_length(_head_size(config))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_dimension_count(_head_size(config))
    writer.add_rope_freq_base(_rope(config)["rope_theta"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)


def _key_heads(config: Config) -> int:
    return int(config.get("num_key_value_heads") or config["num_attention_heads"])


def _head_size(config: Config) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def _rope(config: Config) -> Config:
    """Rotary position settings, which transformers has spelt in three ways."""
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    theta = config.get("rope_theta", 10_000)
    return {"rope_theta": theta, "rope_type": rope.get("type", "default")} | rope


def _rope_factors(config: Config) -> NDArray[np.float32]:
    """How much each rotation is slowed: Llama 3 stretches only the long wavelengths."""
    rope, size = _rope(config), _head_size(config)
    if rope["rope_type"] == "default":
        return np.ones(size // 2, np.float32)
    wavelengths = 2 * np.pi * rope["rope_theta"] ** (np.arange(0, size, 2) / size)
    turns = rope["original_max_position_embeddings"] / wavelengths
    bounds = rope["low_freq_factor"], rope["high_freq_factor"]
    return np.asarray(1 / np.interp(turns, bounds, (1 / rope["factor"], 1)), np.float32)
