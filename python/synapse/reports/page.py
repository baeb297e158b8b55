"""What every report shares. Templates extend `templates/page.html`."""

import html
import os
from typing import Any

import jinja2
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from synapse._core import driver
from synapse.arch import FilePath

STALL_COLORS = {
    "active": "#2a9d8f",
    "dma": "#e76f51",
    "bank_conflict": "#9b5de5",
    "fill_drain": "#e9c46a",
    "configure": "#457b9d",
    "sequencer": "#8d99ae",
}


def label(text: object) -> str:
    """Text for a figure, as Plotly reads tags in its labels."""
    return html.escape(str(text), quote=False)


def embed(figure: go.Figure, height: int = 420) -> Markup:
    figure.update_layout(
        template="plotly_white", height=height, margin={"l": 70, "r": 20, "t": 20, "b": 50}
    )
    config = {"displaylogo": False}
    return Markup(figure.to_html(full_html=False, include_plotlyjs=False, config=config))


def write_page(path: FilePath, template: str, **values: Any) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("synapse.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template(template).render(plotly=Markup(get_plotlyjs()), **values)
    driver.write_file(os.fsencode(path), page.encode(errors="replace"))
