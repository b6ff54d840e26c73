"""Small pieces of HTML for a notebook, in which every value stays text."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from html import escape

# The classes keep Jupyter from reading text between dollar signs as mathematics.
AS_TEXT = 'class="tex2jax_ignore mathjax_ignore"'


def for_browser(url: str) -> str:
    """Under JupyterHub the browser is on another machine, and reaches a port through jupyter-server-proxy."""
    prefix = os.environ.get("JUPYTERHUB_SERVICE_PREFIX")
    return f"{prefix}proxy/{url.removeprefix('http://127.0.0.1:')}" if prefix else url


def link(url: str, text: str | None = None) -> str:
    address = for_browser(url)
    return f'<a href="{escape(address)}" target="_blank" rel="noopener">{escape(text or address)}</a>'


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object) -> str:
        if value is None:
            return "<td><i>NULL</i></td>"
        style = ' style="white-space:pre-wrap"' if isinstance(value, str) else ""
        return f"<td{style}>{escape(str(value))}</td>"

    head = "".join(f"<th>{escape(name)}</th>" for name in columns)
    body = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in rows)
    return f"<table {AS_TEXT}><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
