"""The web applications, and the HTTP infrastructure that they share."""
