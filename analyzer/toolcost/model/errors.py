class ToolcostError(Exception):
    """The command cannot do its job. The message names the cause and is shown as it is."""
