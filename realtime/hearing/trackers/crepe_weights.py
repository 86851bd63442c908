"""Finds CREPE's weights: in a named folder, in an installed `crepe` package, or at the authors' site."""

import bz2
import hashlib
import logging
from http.client import HTTPException
from importlib.util import find_spec
from pathlib import Path
from urllib.request import urlopen

from platformdirs import user_cache_path

from realtime.disk import write_whole
from scoring.errors import InputError

SITE = "https://github.com/marl/crepe/raw/models"
_SHA256 = {
    "tiny": "409254d6a537cc432061112b7ec5f6fd283658f108fc2abc24db9c25858b42df",
    "small": "67cff9f4bf1f3b63496fdcb631b830f994f2904705401cd208d2b86a0d16654a",
    "medium": "11bc23d23a97c9b0be72fdce2de08c9e6a32e43a70ed887c7258c0db3a79a23d",
    "large": "1ed16fc94eea71223bb041df0ad64cd691f159afd26f8d7a72f4200cd19931b5",
    "full": "b6fd2758b03a8625a16fe86cd474ff0d8f30ad9a05e4bee2244e13e98664f860",
}
_MOST_BYTES = 128 * 2**20  # the full model has 89 MB
_DOWNLOAD_TIMEOUT = 30  # seconds without an answer; our choice


def find_weights(size: str, folder: Path | None = None) -> Path:
    """The path of the weights of this size, checked against their SHA-256.

    If `folder` is given, which may also be the file itself, nowhere else is tried. Otherwise they come from an
    installed `crepe` package or the user's cache, and failing those are downloaded into the cache.
    """
    name = f"model-{size}.h5"
    if folder is not None:
        path = folder if folder.is_file() else folder / name
        if not path.is_file():
            raise InputError(f"There is no {name} in {folder}. Get {SITE}/{name}.bz2 and unpack it there.")
        if not _is_genuine(path.read_bytes(), size):
            raise InputError(f"{path} is not the authors' {size} model: its checksum differs. Download it again.")
        return path
    package = find_spec("crepe")  # found but not imported, as that needs TensorFlow
    package_folders = (package and package.submodule_search_locations) or []
    cached = user_cache_path("sungrecall") / name
    for path in [*(Path(place) / name for place in package_folders), cached]:
        if path.is_file() and _is_genuine(path.read_bytes(), size):
            return path
    _download(size, cached)
    return cached


def _is_genuine(content: bytes, size: str) -> bool:
    return hashlib.sha256(content).hexdigest() == _SHA256[size]


def _download(size: str, path: Path) -> None:
    url = f"{SITE}/{path.name}.bz2"
    advice = "Download and unpack it yourself, then name its folder with --crepe-weights."
    logging.getLogger(__name__).warning("Downloading CREPE's %s weights from %s", size, url)
    try:
        with urlopen(url, timeout=_DOWNLOAD_TIMEOUT) as response, bz2.open(response) as unpacked:
            content = unpacked.read(_MOST_BYTES)
    except (OSError, EOFError, HTTPException) as error:
        raise InputError(f"Could not download {url} ({error}). {advice}") from None
    if not _is_genuine(content, size):
        raise InputError(f"{url} did not match its checksum, so it was not used. {advice}")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, content)
