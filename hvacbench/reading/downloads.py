"""Public files, fetched once into the user's cache and checked against their hash."""

import os
from pathlib import Path

from hvacbench.common import InputError, gist
from hvacbench.config import Download
from hvacbench.reading.sheets import MAX_FILE_BYTES

CACHE_VARIABLE = "HVACBENCH_CACHE"
WAIT_SECONDS = 30


def fetched(download: Download) -> Path:
    """The local copy. Before any request, pooch shows the address on standard error, where the progress bar follows."""
    import pooch
    from requests import RequestException
    from tqdm import tqdm

    class Bar(tqdm):
        def update(self, n: float | None = 1) -> None:
            super().update(n or 0)
            if max(self.n, self.total or 0) > MAX_FILE_BYTES:
                raise InputError(f"data.path: {download} is over the limit of {MAX_FILE_BYTES / 1e9:g} GB.")

    def fetch(url: str, scratch: str, _cache: object) -> None:
        with Bar(total=1, unit="B", unit_scale=True, leave=False) as bar:
            pooch.HTTPDownloader(bar, chunk_size=2**16, timeout=WAIT_SECONDS)(url, scratch, None)

    folder = Path(os.environ.get(CACHE_VARIABLE) or pooch.os_cache("hvacbench")).expanduser()
    try:
        if not (folder / download.sha256).exists():  # On Windows, pooch's own trial of a closed folder would hang.
            folder.mkdir(parents=True, exist_ok=True)
            (trial := folder / f".{os.getpid()}").touch()
            trial.unlink()
        return Path(
            pooch.retrieve(download.url, f"sha256:{download.sha256}", download.sha256, folder, downloader=fetch)
        )
    except InputError:
        raise
    except RequestException as error:
        status = error.response is not None and f"the server answers {error.response.status_code}"
        cause = status or f"no network, no such server, or the download was cut: {type(error).__name__}"
        remedy = "Try again, or download it yourself and give it with --data."
        raise InputError(f"data.path: cannot download {download} ({cause}). {remedy}") from error
    except OSError as error:
        remedy = f"Set {CACHE_VARIABLE} to a folder that can be written to."
        raise InputError(f"data.path: cannot keep a download in {folder} ({gist(error)}). {remedy}") from error
    except ValueError as error:
        raise InputError(
            f"data.path: {download} does not have the SHA-256 that the config gives, so it was not kept. "
            "The file has changed, or the download was cut. Try again, or correct sha256."
        ) from error
