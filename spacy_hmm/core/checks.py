"""Checks of the settings that users give. spaCy neither coerces config values nor bounds them."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

LARGEST = 2**31 - 1


def check_number(
    name: str,
    value: Any,
    *,
    whole: bool = False,
    least: float | None = None,
    most: float = LARGEST,
    advice: str = "",
) -> Any:
    """Return `value` if it is a number in range, as an int if it must be `whole`.

    The range runs from `least`, or else from just above zero, to `most`.

    Raises:
        ValueError: It is not. The message names the setting, and adds `advice` to the range.
    """
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if is_number and (value > 0 if least is None else value >= least) and value <= most:
        return int(value) if whole else value
    span = "above zero" if least is None else f"of {least:,} or more"
    if most < LARGEST or (is_number and value > most):
        span += f" and at most {most:,}"
    kind = "whole number" if whole else "number"
    raise ValueError(f"{name} must be a {kind} {span}{advice}; got {value!r}.")


def check_flag(name: str, value: Any) -> bool:
    """Return `value` if it is True or False, and otherwise raise a ValueError."""
    if not isinstance(value, bool):
        raise ValueError(f"{name} must be true or false; got {value!r}.")
    return value


def check_choice(name: str, value: Any, choices: Collection[Any]) -> Any:
    """Return `value` if it is one of `choices`, or raise a ValueError that lists them."""
    if not any(type(value) is type(choice) and value == choice for choice in choices):
        raise ValueError(f"{name}: choose from {', '.join(map(str, choices))}; got {value!r}.")
    return value
