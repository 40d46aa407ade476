"""Recipes: which streams of words a home's model reads, and the model's settings.

Kinds of stream:
    spectral, contrast, direction, echo
                           computed with no model; stored under every recipe
    mimi-C                 Mimi's codebook C on an excerpt of the beam with no delays
    mimi-pair-B            the pair of Mimi's first two codes on beam B of the paper's three
    encodec-pair-B         the same from EnCodec
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from homehum.core.marking import N_

PLACED = ("direction", "echo")  # their words mean something else once the microphone is moved
ALWAYS_STORED = ("spectral", "contrast", *PLACED)  # so that a change of recipe keeps the history usable


@dataclass(frozen=True)
class Recipe:
    name: str
    summary: str
    streams: Mapping[str, float]  # kind of stream: its weight in the model
    clusters: int = 200  # K, at most
    sweeps: int = 50  # at most
    stickiness: float = 20.0  # nats for sharing a cluster with a neighbour in time
    alpha: float = 0.1
    beta: float = 0.1
    tfr: float = 1.0  # keep the most frequent words, up to this share of all occurrences
    drop_absence_words: bool = False
    plain_vote: bool = False  # the paper's way: a segment takes its cluster's name, with no smoothing

    @property
    def stored_kinds(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*ALWAYS_STORED, *self.streams]))


_LIGHT = {"spectral": 0.5, "contrast": 1.5, "direction": 2.5, "echo": 1.0}
_PAPER = Recipe(
    "paper",
    N_("The published method, with EnCodec. For research."),
    {f"encodec-pair-{beam}": 1.0 for beam in range(3)},
    clusters=50,
    stickiness=0.0,
    tfr=0.6,
    drop_absence_words=True,
    plain_vote=True,
)

RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe(
            "standard",
            N_("Tells the most sounds apart. Downloads a 367 MB model once."),
            {f"mimi-{codebook}": 0.5 for codebook in range(3)} | _LIGHT,
        ),
        Recipe("light", N_("For a small computer. Needs no download."), _LIGHT),
        _PAPER,
        replace(
            _PAPER,
            name="paper-mimi",
            summary=N_("The published method, with Mimi. For research."),
            streams={f"mimi-pair-{beam}": 1.0 for beam in range(3)},
        ),
    )
}
DEFAULT_RECIPE = "standard"
