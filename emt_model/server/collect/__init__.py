"""The web application on which speakers write captions."""
