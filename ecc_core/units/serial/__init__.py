"""The one unit of a word-serial core: the steps of its passes, and the arithmetic on them."""
