"""The history server's API, through its tunnel."""

import json
import urllib.request


def fetch(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=120) as answer:
        return json.load(answer)
