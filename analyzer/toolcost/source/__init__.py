"""All that touches a project's files belongs here: finding, reading, parsing, caching and editing them."""
