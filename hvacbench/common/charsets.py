"""Which encoding a user's text file is in."""

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gb18030", "cp1252"]
"""A header or a config has too few letters to choose among more by its language. GB18030 includes GBK."""


def encoding_of(sample: bytes) -> str | None:
    """None if the bytes are not text."""
    if sample.isascii() and b"\0" not in sample:  # Loading chardet's language tables is a tenth of a small `check`.
        return "utf-8"
    import chardet

    return chardet.detect(sample, max_bytes=len(sample) + 1, include_encodings=ENCODINGS, compat_names=False)[
        "encoding"
    ]
