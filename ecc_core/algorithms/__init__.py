"""The mathematics, on traced values, with no register or cycle in sight.

Each folder builds on the one before: ``fields``, ``forms`` of curve, scalar ``methods``, and the
``operations`` that a request can ask for.
"""
