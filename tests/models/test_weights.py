import hashlib
import io
import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import gguf
import numpy as np
import pytest

from rsi.errors import UsageError
from rsi.models.chat import BadReply, ProviderError
from rsi.models.connect import connect
from rsi.models.hub import choose_gguf
from rsi.models.progress import show_progress
from rsi.models.weights import find_weights
from rsi.settings.model import ModelSettings
from tests.models.asking import question
from tests.scripted_model import MemoryAccount

VOCABULARY = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), "▁", "a"]
SHAPES = {
    "model.embed_tokens": (288, 64),
    "model.norm": (64,),
    "model.layers.0.input_layernorm": (64,),
    "model.layers.0.post_attention_layernorm": (64,),
    **{f"model.layers.0.self_attn.{name}_proj": (64, 64) for name in "qo"},
    **{f"model.layers.0.self_attn.{name}_proj": (32, 64) for name in "kv"},
    **{f"model.layers.0.mlp.{name}_proj": (48, 64) for name in ("gate", "up")},
    "model.layers.0.mlp.down_proj": (64, 48),
}
CONFIG = {
    "model_type": "llama",
    "hidden_size": 64,
    "intermediate_size": 48,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "max_position_embeddings": 256,
    "rms_norm_eps": 1e-5,
    "vocab_size": 288,
}


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    return tmp_path / "cache" / "rsi" / "models"


@pytest.fixture
def folder(tmp_path):
    """A one-layer Llama with a SentencePiece vocabulary, in two shards, that only says "a"."""
    (folder := tmp_path / "tiny llama").mkdir()
    weights = {name: np.full(shape, len(shape) == 1, np.float16) for name, shape in SHAPES.items()}
    weights["model.embed_tokens"][:] = 1
    head = np.zeros((288, 64), np.float16)
    head[VOCABULARY.index("a")] = 1
    write_safetensors(folder / "model-1.safetensors", weights)
    write_safetensors(folder / "model-2.safetensors", {"lm_head": head})
    vocabulary = {token: index for index, token in enumerate(VOCABULARY)}
    tokenizer = {"type": "BPE", "byte_fallback": True, "vocab": vocabulary}
    for name, content in {
        "config": CONFIG,
        "tokenizer": {"model": tokenizer, "added_tokens": []},
        "tokenizer_config": {"chat_template": "{% for m in messages %}{{ m.content }}{% endfor %}"},
    }.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder


def write_safetensors(path, weights):
    header, data = {}, b""
    for name, array in weights.items():
        offsets = [len(data), len(data) + array.nbytes]
        header[f"{name}.weight"] = {"dtype": "F16", "shape": array.shape, "data_offsets": offsets}
        data += array.tobytes()
    encoded = json.dumps(header).encode()
    path.write_bytes(len(encoded).to_bytes(8, "little") + encoded + data)


class Hub(BaseHTTPRequestHandler):
    """As much of Hugging Face as a download needs, with one repository: some/model."""

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        files, path = self.server.files, self.path.partition("?")[0]
        siblings = [{"rfilename": name, "size": len(data)} for name, data in files.items()]
        listing = {"id": "some/model", "sha": "0" * 40, "siblings": siblings}
        pages = {f"/some/model/resolve/{'0' * 40}/{name}": data for name, data in files.items()}
        pages["/api/models/some/model"] = json.dumps(listing).encode()
        self.server.paths.append(path)
        self.send_response(200 if path in pages else 404)
        self.send_header("content-length", str(len(page := pages.get(path, b""))))
        self.send_header("etag", hashlib.sha256(page).hexdigest())
        self.send_header("x-repo-commit", "0" * 40)
        self.end_headers()
        return page

    def log_message(self, *args):
        pass


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.paths = {}, []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()


def quietly(stage, done, total):
    pass


def ask(model, text="Hello?"):
    with connect(ModelSettings(model=model), MemoryAccount(), threading.Event()) as connected:
        return connected.complete(question(text, stop=("aaa",), temperature=0))


def assert_serves(model):
    """The tiny model's first three tokens are the stop, so what it says is empty."""
    with pytest.raises(BadReply, match="empty"):
        ask(model)


def test_a_repository_is_fetched_with_progress_converted_and_never_fetched_again(
    hub, folder, capsys
):
    hub.files = {file.name: file.read_bytes() for file in folder.iterdir()} | {"big.bin": b"no"}
    assert_serves("some/model")
    lines = capsys.readouterr().err.splitlines()
    assert {"downloading some/model: 100%", "converting some/model: 100%"} <= set(lines)
    assert len(lines) <= 10
    assert not any("big.bin" in path for path in hub.paths)
    hub.paths.clear()
    assert_serves("some/model")
    assert (hub.paths, capsys.readouterr().err) == ([], "")


def test_a_terminal_gets_a_bar_in_which_the_name_stays_text(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setenv("TERM", "xterm")
    with show_progress("[bold]model") as show:
        show("converting", 1, 2)
    assert all(part in terminal.getvalue() for part in ("converting [bold]model", "━", "50%"))


def test_a_gguf_repository_gives_only_the_wanted_file(hub, folder):
    weights = find_weights(str(folder), quietly).read_bytes()
    hub.files = {"tiny-Q8_0.gguf": weights, "tiny-Q4_0.gguf": b"not this one"}
    assert_serves("some/model:q8_0")
    assert not any("Q4_0" in path for path in hub.paths)
    hub.paths.clear()
    assert find_weights("some/model:q8_0", quietly).name == "tiny-Q8_0.gguf"
    assert hub.paths == []


def test_another_architecture_is_refused_before_its_weights_are_fetched(hub):
    hub.files = {"config.json": b'{"model_type": "gpt2"}', "model.safetensors": b"large"}
    with pytest.raises(UsageError, match=r"cannot convert some/model.*'gpt2'.*GGUF"):
        ask("some/model")
    assert not any("safetensors" in path for path in hub.paths)


@pytest.mark.usefixtures("hub")
def test_an_unknown_repository_and_an_unreachable_hub_are_told_apart(monkeypatch):
    with pytest.raises(UsageError, match="no open repository"):
        ask("other/model")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(ProviderError, match="check the network"):
        ask("some/model")


def test_a_model_with_a_short_context_is_held_to_it(folder):
    with pytest.raises(BadReply, match="of 256 tokens"):
        ask(str(folder), "b" * 300)


@pytest.mark.parametrize(
    ("wanted", "chosen"),
    [
        (None, ["m-Q4_K_M.gguf"]),
        ("q4_0", ["m-Q4_0.gguf"]),
        ("m-Q4_0_4_4.gguf", ["m-Q4_0_4_4.gguf"]),
        ("F16", ["big/m-F16-00001-of-00002.gguf", "big/m-F16-00002-of-00002.gguf"]),
    ],
)
def test_a_gguf_is_chosen_by_name_or_quantisation_with_all_its_shards(wanted, chosen):
    files = ["m-Q4_0_4_4.gguf", "m-Q4_0.gguf", "m-Q4_K_M.gguf", "m-BF16.gguf", "mmproj-F16.gguf"]
    files += ["big/m-F16-00002-of-00002.gguf", "big/m-F16-00001-of-00002.gguf"]
    assert choose_gguf("some/model", files, wanted) == chosen


def test_a_missing_quantisation_lists_those_on_offer():
    with pytest.raises(UsageError, match=r"m-Q2_K\.gguf"):
        choose_gguf("some/model", ["m-Q2_K.gguf"], "Q8_0")


@pytest.mark.parametrize("model", ["llama3", "/no/such.gguf", "models/missing.gguf", "~nobody-x/a"])
def test_a_name_that_is_nothing_says_what_it_may_be(model):
    with pytest.raises(UsageError, match="GGUF file, a folder"):
        find_weights(model, quietly)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("config.json", None),
        ("config.json", b"[]"),
        ("config.json", b'{"model_type": "llama"}'),
        ("config.json", json.dumps(CONFIG | {"rope_scaling": {"type": "yarn"}}).encode()),
        ("tokenizer.json", b"{"),
        ("tokenizer_config.json", b"{}"),
        ("model-1.safetensors", b"version https://git-lfs"),
        ("model-1.safetensors", None),
        ("model-2.safetensors", slice(-10)),
    ],
)
def test_a_damaged_folder_is_refused_and_leaves_nothing_cached(folder, cache, name, content):
    whole = (folder / name).read_bytes()
    (folder / name).unlink()
    if content is not None:
        (folder / name).write_bytes(whole[content] if isinstance(content, slice) else content)
    with pytest.raises(UsageError, match="cannot convert"):
        find_weights(str(folder), quietly)
    assert {file.suffix for file in cache.iterdir()} == {".lock"}


def test_a_folder_is_converted_once_by_many_and_again_when_it_changes(folder):
    finished = []

    def find(_):
        return find_weights(str(folder), lambda _, done, total: finished.append(0 < done == total))

    with ThreadPoolExecutor(4) as pool:
        [first] = set(pool.map(find, range(4)))
    assert sum(finished) == 1
    os.utime(folder / "config.json", (0, 0))
    assert find(0) != first


def test_a_conversion_that_was_killed_is_begun_again(folder, cache):
    code = "import os, sys; from rsi.models.weights import find_weights as find\n"
    code += "find(sys.argv[1], lambda *progress: os._exit(9))"
    assert subprocess.run([sys.executable, "-c", code, folder], check=False).returncode == 9
    assert not list(cache.glob("*.gguf"))
    assert len(gguf.GGUFReader(find_weights(str(folder), quietly)).tensors) == len(SHAPES) + 2


def test_llama_3_slows_only_its_long_rotations(folder):
    scaling = {"rope_type": "llama3", "factor": 8, "low_freq_factor": 1, "high_freq_factor": 4}
    scaling["original_max_position_embeddings"] = 8192
    (folder / "config.json").write_text(json.dumps(CONFIG | {"rope_scaling": scaling}))
    factors = gguf.GGUFReader(find_weights(str(folder), quietly)).tensors[0].data
    assert (factors[0], factors[-1]) == (1, 8)
    assert list(factors) == sorted(factors)
