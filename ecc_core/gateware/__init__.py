"""The hardware around the units: sequencer, register file, key store, buses and UART."""
