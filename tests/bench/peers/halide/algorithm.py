"""What the pipelines have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import halide as hl

x, y, z = hl.Var("x"), hl.Var("y"), hl.Var("z")
strip, tile, row = hl.Var("strip"), hl.Var("tile"), hl.Var("row")


@dataclass(frozen=True)
class Algorithm:
    """An unscheduled pipeline. Its output is a tuple if the workload has several results."""

    inputs: list[Any]
    output: Any
    schedules: dict[str, Callable[[int], object]]  # each takes the number of lanes in a vector


def images(count: int, dimensions: int, bits: int = 64) -> list[Any]:
    return [hl.ImageParam(hl.Float(bits), dimensions, f"input{n}") for n in range(count)]


def define(name: str, axes: tuple[Any, ...], value: Any) -> Any:
    function = hl.Func(name)
    function[axes] = value
    return function


def prefetch_ahead(stage: Any, inputs: list[Any], axis: Any, distance: int) -> None:
    """Inside the vector loop. By position, Halide would take each image for a function."""
    strategy = hl.PrefetchBoundStrategy.NonFaulting
    for each in inputs:
        stage.prefetch(image=each, at=x, offset=distance, strategy=strategy, **{"from": axis})
