"""What the files of the libraries are built from. Nothing here is listed in `known`."""
