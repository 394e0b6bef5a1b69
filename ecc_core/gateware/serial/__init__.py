"""A word-serial core, whose numbers stay in RAM.

A request passes the ``Door``, and then the vault and the key store if there are any, on its way to
the processor. Each of those stages reaches the rows through the window of the next.
"""
