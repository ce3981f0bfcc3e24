"""The files of one model from Hugging Face, into its usual cache."""

import json
import re
from collections.abc import Callable, Mapping
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, hf_hub_download
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.utils.tqdm import tqdm

from rsi.errors import RsiError, UsageError
from rsi.models.chat import ProviderError
from rsi.models.convert import check_architecture, converting
from rsi.models.failure import quote

TO_CONVERT = ("config.json", "tokenizer*.json", "chat_template.jinja", "model*.safetensors")
PREFERRED = ("Q4_K_M", "Q4_0", "Q8_0")
SHARD = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")
LISTING_S = 20


def download(repository: str, wanted: str | None, progress: Callable[[int, int], None]) -> Path:
    """A GGUF file if the repository has any, else a folder to convert."""
    try:
        return _download(repository, wanted, progress)
    except RsiError:
        raise
    except Exception as error:  # the hub's client lets those of its HTTP library through
        raise _explain(repository, error) from None


def choose_gguf(repository: str, files: list[str], wanted: str | None) -> list[str]:
    """One model's files: that of the wanted name or quantisation, or all of its shards."""
    models: dict[str, list[str]] = {}
    for file in sorted(files):
        if file.endswith(".gguf") and "mmproj" not in file:
            models.setdefault(SHARD.sub("", file), []).append(file)
    for choice in [wanted] if wanted else PREFERRED:
        ending = re.compile(rf"(^|[-_./]){re.escape(SHARD.sub('', choice))}(\.gguf)?$", re.I)
        if matches := [name for name in models if ending.search(name)]:
            return models[min(matches, key=len)]
    if len(models) == 1 and not wanted:
        return models.popitem()[1]
    raise UsageError(
        f"{repository} has no GGUF file for {wanted or ' or '.join(PREFERRED)}; "
        + (
            f'set model = "{repository}:FILE", with one of {", ".join(models)}'
            if models
            else "name one that has"
        )
    )


def _download(repository: str, wanted: str | None, progress: Callable[[int, int], None]) -> Path:
    info = HfApi().model_info(repository, files_metadata=True, timeout=LISTING_S)
    sizes = {file.rfilename: file.size or 0 for file in info.siblings or ()}

    def fetch(files: list[str]) -> list[Path]:
        return _fetch(repository, info.sha, {file: sizes[file] for file in files}, progress)

    if wanted or any(file.endswith(".gguf") for file in sizes):
        return fetch(choose_gguf(repository, list(sizes), wanted))[0]
    files = [file for file in sizes if any(fnmatch(file, pattern) for pattern in TO_CONVERT)]
    with converting(repository):
        if "config.json" not in files:
            raise UsageError("it has no config.json")
        config = hf_hub_download(repository, "config.json", revision=info.sha)
        check_architecture(json.loads(Path(config).read_bytes()))  # before the gigabytes
    return fetch(files)[0].parent


def _fetch(
    repository: str,
    revision: str | None,
    sizes: Mapping[str, int],
    progress: Callable[[int, int], None],
) -> list[Path]:
    paths: list[Path] = []
    done, total = 0, sum(sizes.values())

    class Bar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"disable": False})  # type: ignore[no-untyped-call]

        def display(self, *args: Any, **options: Any) -> None:
            progress(min(done + int(self.n), total), total)

    for file, size in sizes.items():
        paths.append(Path(hf_hub_download(repository, file, revision=revision, tqdm_class=Bar)))
        done += size
        progress(done, total)
    return paths


def _explain(repository: str, error: Exception) -> RsiError:
    denied = isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403, 404)
    if denied or isinstance(error, HFValidationError):
        return UsageError(
            f"{repository} is no file here, and no open repository on Hugging Face; "
            "check model, or export HF_TOKEN if it is private or gated"
        )
    return ProviderError(
        f"cannot download {repository}, {quote(str(error))}; "
        "check the network and the disk space, or set model to a GGUF file"
    )
