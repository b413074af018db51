"""Which encoding a user's text file is in."""

from charset_normalizer import from_bytes

ENCODINGS = ["utf_8", "utf_16", "gb2312", "cp1252"]
"""Those that their bytes tell apart. A header or a config has too few letters to choose among more by its language."""


def encoding_of(sample: bytes) -> str | None:
    """None if the bytes fit none of ENCODINGS."""
    match = from_bytes(sample, steps=1, chunk_size=1, threshold=10.0, cp_isolation=ENCODINGS).best()
    return None if match is None else match.encoding
