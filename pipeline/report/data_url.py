"""Data URLs, which keep the report in a single file."""

import base64


def encode_data_url(content: bytes, media_type: str) -> str:
    """Return `content` as a base64 data URL.

    >>> encode_data_url(b"abc", "text/plain")
    'data:text/plain;base64,YWJj'
    """
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
