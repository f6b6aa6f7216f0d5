"""A file or folder for each library that keeps what it is given, to build requests from it later."""
