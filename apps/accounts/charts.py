"""Helpers for building the figures that `{% chart %}` draws."""

import html


def plotly_text(text: object) -> str:
    """Users' text as a Plotly label, in which tags, entities and `%{...}` would otherwise be markup."""
    return html.escape(str(text), quote=False).replace("%{", "&#37;{")
