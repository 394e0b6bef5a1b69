"""XOR and AND logic, packed into LUTs by the generator.

Synthesisers pack wide XOR trees badly, and cannot tell where a pipeline should be cut. Arithmetic
in GF(2^m) is nothing but sums of products of bits, which is simple enough to pack directly.
"""
