"""A device's slots as a PKCS #11 token. A small C module passes each call on to the agent."""
