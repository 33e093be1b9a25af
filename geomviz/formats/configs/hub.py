"""The config files of a model on the Hugging Face Hub. No weights are ever fetched."""

import posixpath
import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self
from urllib.parse import unquote

from geomviz.core.errors import InputError, quoted
from geomviz.core.files import File
from geomviz.core.words import byte_size
from geomviz.formats.configs.disk import EXPORTS, MLC_FILE, MODEL_FILE, PROCESSOR_FILES, SUFFIXES
from geomviz.formats.configs.documents import MAX_CONFIG_BYTES
from geomviz.formats.configs.read import CODE_AND_WEIGHTS

_NAME = r"\w[\w.-]{0,95}"
_REVISION = rf"(?P<revision>refs/(?:pr|convert)/\w+|{_NAME}(?:%2F{_NAME}){{0,4}})"
"""Any other slash in a branch's name is escaped, as in the Hub's URLs."""
_PATH = r"(?P<path>(?:/\w[\w.+ -]{0,199}){0,8})/?"
_ID = re.compile(rf"(?P<hf>hf://|hf(?:[-_]hub)?:)?(?P<id>{_NAME}/{_NAME})(?:@{_REVISION})?{_PATH}", re.ASCII)
_URL = re.compile(
    rf"(?P<hf>(?:https?://)?(?:www\.)?(?:huggingface|hf)\.co/)(?!datasets/|spaces/)(?P<id>{_NAME}/{_NAME})"
    rf"(?:/(?:tree|blob|resolve|raw|commit)/{_REVISION}{_PATH}|/(?:discussions\S*)?)?(?:[?#]\S*)?",
    re.ASCII,
)
_USUAL = (*PROCESSOR_FILES, MODEL_FILE)
_OTHER_FILES = (".safetensors", ".bin", ".pt", ".pth", ".onnx", ".gguf", ".md", ".py")
_SECONDS = 10
_BY_HAND = "Download its preprocessor_config.json yourself, and give that file."


@dataclass(frozen=True)
class HubPlace:
    repository: str
    revision: str | None = None
    folder: str = ""
    file: str = ""
    """A config that was named, and is not one of transformers' three, which apply together."""

    @classmethod
    def of(cls, text: str) -> Self | None:
        """None for text that is not on the Hub, or is likelier the path of a file."""
        text = "%2F".join(map(unquote, re.split("%2[Ff]", text.strip())))
        if not (match := _URL.fullmatch(text) or _ID.fullmatch(text)):
            return None
        path = (match["path"] or "").lstrip("/")
        like_a_path = path or match["id"].lower().endswith((*SUFFIXES, *CODE_AND_WEIGHTS))
        if like_a_path and not (match["hf"] or match["revision"]):
            return None
        revision, (folder, name) = match["revision"] and unquote(match["revision"]), posixpath.split(path)
        if name.endswith(SUFFIXES) and name not in _USUAL:
            return cls(match["id"], revision, folder, name)
        return cls(match["id"], revision, folder if name.endswith((*_USUAL, *_OTHER_FILES)) else path)

    def __str__(self) -> str:
        revision = f"@{self.revision}" if self.revision else ""
        return posixpath.join(self.repository + revision, self.folder, self.file).rstrip("/")


def files_on_hub(model: str, use_token: bool) -> list[File]:
    """Without `use_token`, neither this machine's login nor the cache that it filled is used."""
    if not (place := HubPlace.of(model) or HubPlace.of(f"hf:{model.strip()}")):
        raise InputError(
            f"{quoted(model)} is not a Hub id. Give a model's URL, or owner/name, like microsoft/resnet-50."
        )
    with tempfile.TemporaryDirectory() as scratch:
        if files := _fetch(place, None if use_token else scratch):
            return files
    raise InputError(f"The Hub has no preprocessing config for {place}. Check the id and any subfolder.")


def _configs(place: HubPlace, get: Callable[[str], File | None]) -> list[File]:
    def present(names: Sequence[str]) -> list[File]:
        return [file for name in names if (file := get(posixpath.join(place.folder, name)))]

    if place.file:
        return present([place.file])
    usual = present(_USUAL)
    if any(file.name != MODEL_FILE or b"pretrained_cfg" in file.data for file in usual):
        return usual
    return next(filter(None, (present([name]) for name in (MLC_FILE, *EXPORTS))), usual)


def _fetch(place: HubPlace, private_cache: str | None) -> list[File]:
    from huggingface_hub import errors

    repository = place.repository
    try:
        return _configs(place, lambda name: _download(place, name, private_cache))
    except InputError:
        raise
    except errors.GatedRepoError as error:
        login = "" if private_cache else " Or accept its terms on the Hub and run `hf auth login`."
        raise InputError(f"{repository} is gated. {_BY_HAND}{login}") from error
    except errors.RevisionNotFoundError as error:
        raise InputError(f"{repository} has no branch, tag or commit {place.revision}. Check it.") from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise InputError(f"The Hub has no public model {repository}. Check the id, or the path.") from error
    except Exception as error:  # the client passes on the errors of whichever HTTP library it uses
        if files := _configs(place, lambda name: _cached(place, name, private_cache)):
            return files
        if not isinstance(error, errors.HfHubHTTPError):
            raise InputError(
                f"Cannot reach the Hub for {place}: this machine seems offline. {_BY_HAND}"
            ) from error
        status = error.response.status_code
        later = " Or try again later." if status == 429 or status >= 500 else ""
        raise InputError(f"The Hub answered {status} for {place}. {_BY_HAND}{later}") from error


def _cached(place: HubPlace, name: str, private_cache: str | None) -> File | None:
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(place.repository, name, private_cache, place.revision)
    return File.read(path, MAX_CONFIG_BYTES) if isinstance(path, str) else None


def _download(place: HubPlace, name: str, private_cache: str | None) -> File | None:
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url

    token, url = False if private_cache else None, hf_hub_url(place.repository, name, revision=place.revision)
    try:
        size = get_hf_file_metadata(url, token, _SECONDS).size
    except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError):
        raise
    except errors.HfHubHTTPError as error:
        if error.response.status_code == 404:
            return None
        raise
    if size and size > MAX_CONFIG_BYTES:
        raise InputError(
            f"{name} of {place} is past the limit of {byte_size(MAX_CONFIG_BYTES)} for a config."
        )
    path = hf_hub_download(
        place.repository, name, revision=place.revision, token=token, cache_dir=private_cache
    )
    return File.read(path, MAX_CONFIG_BYTES)
