"""List the standard curves."""

from argparse import ArgumentParser, Namespace

from ..model.catalogue import standard_curves


def configure(parser: ArgumentParser) -> None:
    """It has no options."""


def run(args: Namespace) -> int:
    row = "{:17}{:7}{:>10}{:>10}  {}".format
    print(row("SEC", "NIST", "order bits", "cofactor", "field polynomial or prime"))
    for name, curve in standard_curves("all").items():
        nist_name = "" if curve.name == name else curve.name
        print(row(name, nist_name, curve.order.bit_length(), curve.cofactor, curve.field))
    return 0
