"""Finding the config files of a model: on disk, or on the Hugging Face Hub."""

import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from geomviz.core.errors import InputError, quoted
from geomviz.core.files import File
from geomviz.core.words import byte_size, listed
from geomviz.formats.configs.documents import MAX_CONFIG_BYTES, parse
from geomviz.formats.configs.read import kind_of

_PROCESSORS = ("preprocessor_config.json", "processor_config.json")
_MODEL = "config.json"
_MLC = "mlc-chat-config.json"
_EXPORTS = (_MLC, "infer_cfg.yml", "metadata.yaml", "args.yaml")
_SUFFIXES = (".json", ".yaml", ".yml", ".txt")
_MOST_TRIED = 16
_HUB_ID = re.compile(r"(?:hf:|https?://(?:huggingface|hf)\.co/)?(\w[\w.-]{0,95}/\w[\w.-]{0,95})/?", re.ASCII)
_HUB_SECONDS = 10


def files_at(path: Path) -> list[File]:
    """A file with those beside it that upstream also reads, or the configs in a folder."""
    if os.path.isdir(path):  # noqa: PTH112 (unlike Path.is_dir, it never raises)
        return _in_folder(path)
    file = File.read(path, MAX_CONFIG_BYTES)
    kind = kind_of(parse(file))
    if kind not in ("image", "processor", "model"):
        return [file]
    beside = [name for name, holds in zip(_PROCESSORS, ("image", "processor"), strict=True) if holds != kind]
    return [file, *_present(path.parent, *beside), *([] if kind == "model" else _model_config(path.parent))]


def _in_folder(folder: Path) -> list[File]:
    if exports := _present(folder, *_EXPORTS):
        return exports
    if processors := _present(folder, *_PROCESSORS):
        return processors + _model_config(folder)
    found = []
    with suppress(OSError):
        for path in sorted(p for p in folder.iterdir() if p.suffix.lower() in _SUFFIXES)[:_MOST_TRIED]:
            with suppress(InputError):
                files = _present(folder, path.name)
                found += [file for file in files if kind_of(parse(file))]
    if found := found or _present(folder, _MODEL):
        return found
    raise InputError(
        f"{folder} holds no config, such as {listed([*_PROCESSORS, *_EXPORTS], 6)}. Check the folder."
    )


def _present(folder: Path, *names: str) -> list[File]:
    return [File.read(folder / name, MAX_CONFIG_BYTES) for name in names if os.path.isfile(folder / name)]  # noqa: PTH113


def _model_config(folder: Path) -> list[File]:
    """Any program may keep a config.json, so one that is not a model's is left alone."""
    with suppress(InputError):
        return [file for file in _present(folder, _MODEL) if kind_of(parse(file)) == "model"]
    return []


def hub_id(text: str) -> str | None:
    """The `owner/name` in the text, if it is one and not the name of a file."""
    match = _HUB_ID.fullmatch(text.strip())
    return match[1] if match and not match[1].lower().endswith(_SUFFIXES) else None


def files_on_hub(model: str, use_token: bool) -> list[File]:
    """Only the small config files. Without `use_token`, neither this machine's login nor its cache is used."""
    if not (repository := hub_id(model)):
        raise InputError(
            f"{quoted(model)} is not a Hub id. Write it as owner/name, like microsoft/resnet-50."
        )
    with tempfile.TemporaryDirectory() as scratch:
        private_cache = None if use_token else scratch
        files = _download(repository, (*_PROCESSORS, _MODEL), private_cache) or _download(
            repository, (_MLC,), private_cache
        )
    if not files:
        raise InputError(
            f"{repository} has no preprocessing config on the Hub. Check that it is a vision model."
        )
    return files


def _download(repository: str, names: tuple[str, ...], private_cache: str | None) -> list[File]:
    import huggingface_hub as hub
    from huggingface_hub import errors

    token, files = False if private_cache else None, []
    by_hand = "Download its preprocessor_config.json yourself, and give that file."
    try:
        for name in names:
            with suppress(errors.RemoteEntryNotFoundError):
                url = hub.hf_hub_url(repository, name)
                if (hub.get_hf_file_metadata(url, token, _HUB_SECONDS).size or 0) > MAX_CONFIG_BYTES:
                    raise InputError(
                        f"{name} of {repository} is past the limit of {byte_size(MAX_CONFIG_BYTES)}."
                    )
                path = hub.hf_hub_download(repository, name, token=token, cache_dir=private_cache)
                files.append(File.read(path, MAX_CONFIG_BYTES))
    except errors.GatedRepoError as error:
        login = "" if private_cache else "Accept its terms on the Hub and run `hf auth login`. Or: "
        raise InputError(f"{repository} is gated. {login}{by_hand}") from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise InputError(
            f"{repository} is not a file here, nor a public model on the Hub. Check its spelling."
        ) from error
    except errors.HfHubHTTPError as error:
        raise InputError(
            f"The Hub answered {error.response.status_code} for {repository}. {by_hand}"
        ) from error
    except InputError:
        raise
    except Exception as error:  # the client passes on the errors of whichever HTTP library it uses
        cached = (hub.try_to_load_from_cache(repository, name, private_cache) for name in names)
        if files := [File.read(path, MAX_CONFIG_BYTES) for path in cached if isinstance(path, str)]:
            return files
        raise InputError(
            f"Cannot reach the Hub for {repository}: this machine seems offline. {by_hand}"
        ) from error
    return files
