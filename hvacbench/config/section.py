"""What every part of a config has in common."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from hvacbench.common import InputError, suggest


def folded(value: Any) -> Any:
    return value.strip().casefold() if isinstance(value, str) else value


def _listed(value: Any) -> Any:
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("write a number here, not true or false.")
    return value


AnyCase = BeforeValidator(folded)
OneOrMore = BeforeValidator(_listed)
Whole = Annotated[int, BeforeValidator(_not_a_switch)]


class Section(BaseModel):
    """Frozen settings that refuse unknown keys and NaN. A ValueError from a validator is shown with its place."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = [field.alias or name for name, field in cls.model_fields.items()]
        settings = {}
        for written, value in given.items():
            key = folded(written)
            if key not in known:
                raise ValueError(f'unknown key "{written}". {suggest(written, known)}')
            if key in settings:
                raise ValueError(f'the key "{key}" is given twice. Keep one.')
            settings[key] = value
        return settings


def explain(error: ValidationError) -> InputError:
    """The most specific of pydantic's complaints, as place and cause."""
    problem = max(error.errors(), key=lambda found: (found["type"] == "value_error", len(found["loc"])))
    # Pydantic puts the name of a union's branch, such as "tuple[str, str]", among the keys.
    keys = [key for key in problem["loc"] if isinstance(key, str) and key.isidentifier() and key.islower()]
    place = ".".join(key for key in keys if key not in {"str", "int", "float", "bool", "date"})
    if problem["type"] == "value_error":
        cause = str(problem["ctx"]["error"])
    elif problem["type"] == "missing":
        cause = "this setting is required. Add it."
    elif problem["type"] == "too_short":
        cause = "this list is too short. Add to it."
    else:
        wanted = "Input should be a set of `key: value` lines" if problem["type"] == "model_type" else problem["msg"]
        given = "nothing" if problem["input"] is None else repr(problem["input"])[:60]
        cause = f"{wanted.replace('Input should', 'should').replace('valid tuple', 'list')}, but got {given}."
    return InputError(f"{place}: {cause}" if place else cause)
