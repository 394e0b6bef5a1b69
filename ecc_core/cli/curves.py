"""List the curves that have names."""

from argparse import ArgumentParser, Namespace

from ..model.catalogue import paper_curves, standard_curves


def configure(parser: ArgumentParser) -> None:
    """It has no options."""


def run(args: Namespace) -> int:
    row = "{:17}{:7}{:>10}{:>10}  {:26}{}".format
    print(row("name", "NIST", "order bits", "cofactor", "security", "field polynomial or prime"))
    for name, curve in (standard_curves("all") | paper_curves()).items():
        nist_name = "" if curve.name == name else curve.name
        security = curve.weakness or f"{curve.security_bits} bits"
        print(row(name, nist_name, curve.order.bit_length(), curve.cofactor, security, curve.field))
    return 0
