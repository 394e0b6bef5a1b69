"""The core behind a UART.

rx -> receiver -> FIFO -> deframer -> dispatcher (core) -> framer -> transmitter -> tx
"""
