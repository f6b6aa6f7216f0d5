"""What each command does, apart from arguments and rendering."""
