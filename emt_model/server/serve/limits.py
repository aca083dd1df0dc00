"""The limits of `emt serve`. docs/serving.md states them."""

MAX_TYPED_CHARACTERS = 5_000
"""In the page's text field, whose whole text is translated again after each change."""
MAX_TEXT_CHARACTERS = 20_000
"""In one text or one paragraph of a document. It bounds the duration of one model call."""
MAX_REQUEST_CHARACTERS = 100_000
MAX_TEXT_COUNT = 1_000
"""In the list `q` of one request."""
MAX_ALTERNATIVE_COUNT = 5
"""A larger request gets this many. The beam is at least as wide as the n-best list."""
MAX_BODY_BYTES = 2_000_000
"""Fits `MAX_REQUEST_CHARACTERS`, even at 12 bytes for each escaped character."""
MAX_UPLOAD_BYTES = 50_000_000
MAX_FORM_OVERHEAD_BYTES = 100_000
"""For the fields and part headers that accompany an upload."""
MAX_QUEUED_REQUEST_COUNT = 512
MAX_ACTIVE_DOCUMENT_COUNT = 4
"""Each has a process, whose parsed markup takes many times the size of the upload."""
MAX_STORED_FILE_COUNT = 100
MAX_STORED_BYTES = 200_000_000
FILE_LIFETIME_SECONDS = 3600
