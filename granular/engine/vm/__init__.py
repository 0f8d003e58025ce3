"""The virtual machine that runs a circuit."""
