"""The schema of params.yaml, and its documentation. Only the plan stage depends on it."""
