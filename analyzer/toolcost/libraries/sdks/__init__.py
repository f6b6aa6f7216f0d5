"""A file for each SDK: a library whose call sends one request at once."""
