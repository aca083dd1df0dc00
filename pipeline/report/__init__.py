"""The report stage: scores, learning curves, and the HTML page that shows them."""
