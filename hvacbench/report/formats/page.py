"""report.html: one file that needs no network, no scripts and no other file."""

from base64 import b64encode
from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined

from hvacbench.common import printable
from hvacbench.report.cells import cells_of
from hvacbench.report.document import SIMULATED, Document
from hvacbench.report.formats.pictures import Picture

MEDIA_TYPES = {"png": "image/png", "svg": "image/svg+xml"}


def _data_address(picture: Picture) -> str:
    return f"data:{MEDIA_TYPES[picture.for_pages]};base64,{b64encode(picture.files[picture.for_pages]).decode()}"


def html_page(document: Document, pictures: Mapping[str, Picture]) -> str:
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"printable": printable, "cells": cells_of, "address": _data_address}
    templates.filters["kind"] = lambda block: type(block).__name__
    return templates.get_template("page.html").render(document=document, pictures=pictures, simulated=SIMULATED)
