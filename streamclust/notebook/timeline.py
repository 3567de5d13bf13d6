"""The best stories over time."""

import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np

from streamclust.domain.message import Message
from streamclust.domain.story import Story
from streamclust.engine.facts.rows import DATED
from streamclust.engine.view.span import span
from streamclust.system.optional_imports import extra

_STEPS = 60


def plot_timeline(stories: list[Story], assignments: Iterable[tuple[Message, int, int]], axes: Any) -> Any:
    """Stacked bars of each story's messages. Where none has a time, their order stands in for it."""
    pyplot = extra("matplotlib.pyplot", "a plot")
    axes = axes or pyplot.subplots(figsize=(11, 4), layout="constrained")[1]
    pairs = ((message.ts or message.near or np.nan, story) for message, story, _ in assignments)
    times, owners = np.fromiter(pairs, np.dtype((np.float64, 2))).T
    if period := span(times, np.full(len(times), DATED, np.int8)):
        steps = np.linspace(period[0], max(period[1], period[0] + _STEPS), _STEPS + 1)
        edges: Any = (steps * 1000).astype("datetime64[ms]")
        times = times.clip(steps[0], steps[-1])  # a few strays count at the ends, and stretch nothing
        dates = extra("matplotlib.dates", "a plot")
        axes.xaxis_date()
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(axes.xaxis.get_major_locator()))
    else:
        times = np.arange(len(times), dtype=np.float64)
        edges = steps = np.linspace(0, max(len(times), 1), min(max(len(times), 1), _STEPS) + 1)
    below = np.zeros(len(steps) - 1)
    for story in stories:
        counts = np.histogram(times[(owners == story.id) & ~np.isnan(times)], steps)[0]
        axes.bar(edges[:-1], counts, np.diff(edges), below, align="edge", label=_label(story))
        below = below + counts
    axes.set(xlabel="Time (UTC)" if period else "Place in the stream", ylabel="Messages")
    axes.yaxis.get_major_locator().set_params(integer=True)
    if stories:
        legend = axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
        for text in legend.get_texts():
            text.set(parse_math=False, usetex=False)  # or "$5 to $10" would be a formula
    return axes


def _label(story: Story) -> str:
    return textwrap.fill(f"{story.size:,} · {story.headline}", 48, max_lines=2, placeholder="…")
