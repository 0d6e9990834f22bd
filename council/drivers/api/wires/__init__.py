"""One module for each wire format. Each imports its SDK, and its `Client` is a `conversation.Wire`."""
