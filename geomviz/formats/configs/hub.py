"""The config files of a model on the Hugging Face Hub. No weights are ever fetched."""

import re
import tempfile
from collections.abc import Sequence

from geomviz.core.errors import InputError, quoted
from geomviz.core.files import File
from geomviz.core.words import byte_size
from geomviz.formats.configs.disk import MLC_FILE, MODEL_FILE, PROCESSOR_FILES, SUFFIXES
from geomviz.formats.configs.documents import MAX_CONFIG_BYTES

_ID = re.compile(r"(?:hf:|https?://(?:huggingface|hf)\.co/)?(\w[\w.-]{0,95}/\w[\w.-]{0,95})/?", re.ASCII)
_SECONDS = 10
_BY_HAND = "Download its preprocessor_config.json yourself, and give that file."


def hub_id(text: str) -> str | None:
    """The `owner/name` in the text, if it is one and not the name of a file."""
    match = _ID.fullmatch(text.strip())
    return match[1] if match and not match[1].lower().endswith(SUFFIXES) else None


def files_on_hub(model: str, use_token: bool) -> list[File]:
    """Without `use_token`, neither this machine's login nor the cache that it filled is used."""
    if not (repository := hub_id(model)):
        raise InputError(
            f"{quoted(model)} is not a Hub id. Write it as owner/name, like microsoft/resnet-50."
        )
    with tempfile.TemporaryDirectory() as scratch:
        for names in ((*PROCESSOR_FILES, MODEL_FILE), (MLC_FILE,)):
            if files := _fetch(repository, names, None if use_token else scratch):
                return files
    raise InputError(f"The Hub has no preprocessing config for {repository}. Check the id.")


def _fetch(repository: str, names: Sequence[str], private_cache: str | None) -> list[File]:
    from huggingface_hub import errors, try_to_load_from_cache

    try:
        return [file for name in names if (file := _download(repository, name, private_cache))]
    except InputError:
        raise
    except errors.GatedRepoError as error:
        login = "" if private_cache else " Or accept its terms on the Hub and run `hf auth login`."
        raise InputError(f"{repository} is gated. {_BY_HAND}{login}") from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise InputError(f"The Hub has no public model {repository}. Check the id, or the path.") from error
    except errors.HfHubHTTPError as error:
        raise InputError(
            f"The Hub answered {error.response.status_code} for {repository}. {_BY_HAND}"
        ) from error
    except Exception as error:  # the client passes on the errors of whichever HTTP library it uses
        cached = (try_to_load_from_cache(repository, name, private_cache) for name in names)
        if files := [File.read(path, MAX_CONFIG_BYTES) for path in cached if isinstance(path, str)]:
            return files
        raise InputError(
            f"Cannot reach the Hub for {repository}: this machine seems offline. {_BY_HAND}"
        ) from error


def _download(repository: str, name: str, private_cache: str | None) -> File | None:
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url

    token = False if private_cache else None
    try:
        size = get_hf_file_metadata(hf_hub_url(repository, name), token, _SECONDS).size
    except errors.HfHubHTTPError as error:
        if error.response.status_code == 404 and not isinstance(error, errors.RepositoryNotFoundError):
            return None
        raise
    if size and size > MAX_CONFIG_BYTES:
        raise InputError(
            f"{name} of {repository} is past the limit of {byte_size(MAX_CONFIG_BYTES)} for a config."
        )
    return File.read(
        hf_hub_download(repository, name, token=token, cache_dir=private_cache), MAX_CONFIG_BYTES
    )
