"""Fetching a file from a web server, whole or not at all."""

import gzip
import shutil
import tempfile
from typing import BinaryIO
from urllib.parse import unquote

import urllib3

_RETRIED_STATUSES = 429, 500, 502, 503, 504
_RETRIES = 4


def download(url: str, patience: float) -> BinaryIO:
    """A temporary copy, from one plain request, since many servers give no ranges."""
    file = tempfile.TemporaryFile()  # noqa: SIM115 - the caller closes it
    try:
        with urllib3.PoolManager() as pool, _get(pool, url, patience) as answer:
            # HTTP libraries take a gzip stream that ends early for a whole one; `gzip` doesn't.
            encoding = answer.headers.get("Content-Encoding", "identity").lower()
            if encoding not in ("identity", "gzip", "x-gzip"):
                raise OSError(f"the server sends it in the encoding {encoding}")
            shutil.copyfileobj(gzip.open(answer) if "gzip" in encoding else answer, file)  # noqa: SIM115
    except BaseException:
        file.close()
        raise
    file.seek(0)
    return file


def version(url: str, patience: float) -> str | None:
    """Text that changes when the file does. None if the server gives nothing to tell by."""
    with urllib3.PoolManager() as pool, _get(pool, url, patience) as answer:
        marks = [answer.headers.get(name) for name in ("ETag", "Last-Modified", "Content-Length")]
    return str(marks) if any(marks[:2]) else None


def _get(pool: urllib3.PoolManager, url: str, patience: float) -> urllib3.BaseHTTPResponse:
    """A busy or absent server is tried again, for about a quarter of `patience` in all."""
    retries = urllib3.Retry(
        _RETRIES, read=False, backoff_factor=patience / 60, status_forcelist=_RETRIED_STATUSES,
        raise_on_status=False, respect_retry_after_header=False,
    )  # fmt: skip
    login = urllib3.util.parse_url(url).auth
    try:
        answer = pool.request(
            "GET", url, headers=urllib3.make_headers(basic_auth=login and unquote(login)),
            timeout=patience, retries=retries, redirect=False,  # one could lead out of the roots
            preload_content=False, decode_content=False,
        )  # fmt: skip
    except urllib3.exceptions.MaxRetryError as error:
        raise (error.reason and error.reason.__cause__) or error.reason or error from None
    if answer.status == 200:
        return answer
    answer.close()
    if answer.status == 404:
        raise FileNotFoundError
    if target := answer.get_redirect_location():
        raise OSError(f"the server redirects to {target}, and workers follow no redirect")
    raise OSError(f"the server answers with status {answer.status}")
