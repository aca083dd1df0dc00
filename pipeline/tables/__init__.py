"""The papers' tables: their specifications, and the commands that queue and render them."""
