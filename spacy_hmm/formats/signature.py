"""The reading options as parameters of a function, so that `Corpus` alone declares them."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import Field
from typing import Any, TypeVar

from .corpus import READING_OPTIONS

T = TypeVar("T")


def with_options(
    function: Callable[..., T], annotate: Callable[[Field], Any] = lambda declared: declared.type
) -> Callable[..., T]:
    """Give a function a keyword for each reading option, in place of its parameter `reading`.

    `reading` receives them as one dict. Typer and spaCy's configs both go by signatures, and
    `annotate` gives the annotation that they see for each option.
    """

    @functools.wraps(function)
    def call(*positional: Any, **named: Any) -> T:
        reading = {field.name: named.pop(field.name, field.default) for field in READING_OPTIONS}
        return function(*positional, **named, reading=reading)

    signature = inspect.signature(function)
    parameters = dict(signature.parameters)
    template = parameters.pop("reading")
    for field in READING_OPTIONS:
        parameters[field.name] = template.replace(
            name=field.name, annotation=annotate(field), default=field.default
        )
    call.__signature__ = signature.replace(parameters=list(parameters.values()))  # type: ignore[attr-defined]
    call.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    return call
