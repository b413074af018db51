"""The one error that users see. Its message names the place, the cause and the remedy."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

LISTED_CHOICES = 30


_LEADING_SETTING = re.compile(
    r"(--[\w-]+|(?:data|models|metrics|reference|validation|grey|savings|setpoints)(?:\.\w+)*)"
    r"(?<!\.csv)(?<!\.xlsx)(?<!\.yaml): "
)


class InputError(ValueError):
    """A config, table, model file or option that cannot be used. The command line prints it and exits with 2.

    Parameters
    ----------
    message : the place, the cause and the remedy
    setting : the key or option to change, such as `data.date_order`. By default it is the message's place, if that
        is a setting, and otherwise None. It is kept as the attribute `setting`
    """

    def __init__(self, message: str, setting: str | None = None) -> None:
        super().__init__(message)
        self.setting = setting or ((place := _LEADING_SETTING.match(message)) and place[1]) or None


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` in front of any InputError raised inside, unless it is empty or already there."""
    try:
        yield
    except InputError as error:
        if not place or str(error).startswith(f"{place}: "):
            raise
        raise type(error)(f"{place}: {error}", error.setting) from error.__cause__


def suggest(word: object, choices: Iterable[str]) -> str:
    """The remedy for an unknown name: its nearest match, or else the list to choose from."""
    by_lower_case = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(str(word).casefold()[:200], by_lower_case, n=1):
        return f'Did you mean "{by_lower_case[nearest[0]]}"?'
    names = list(by_lower_case.values())
    more = f" and {len(names) - LISTED_CHOICES} more" if len(names) > LISTED_CHOICES else ""
    return f"Choose from: {', '.join(names[:LISTED_CHOICES])}{more}."
