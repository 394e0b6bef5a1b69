"""Evidence for one core: proofs on its netlist and its microcode, and trials against the model."""
