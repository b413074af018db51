"""Which encoding a user's text file is in."""

import chardet

ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gb18030", "cp1252"]
"""A header or a config has too few letters to choose among more by its language. GB18030 includes GBK."""


def encoding_of(sample: bytes) -> str | None:
    """None if the bytes are not text."""
    found = chardet.detect(sample, max_bytes=len(sample) + 1, include_encodings=ENCODINGS, compat_names=False)
    return "utf-8" if found["encoding"] == "ascii" else found["encoding"]
