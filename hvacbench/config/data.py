"""The `data` section: which file to read and how to prepare it."""

from pydantic import Field

from hvacbench.config.section import Section


class DataSettings(Section):
    path: str
    target: str
    inputs: tuple[str, ...] = Field(min_length=1)
    time: str | tuple[str, str] | None = None
    group: str | None = None
    units: dict[str, str] = Field(default_factory=dict)
    simulated: bool = False
