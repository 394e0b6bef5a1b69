/* For the ROM and for the image. boot.py fills in the region that holds the code, and the bytes
   of the header before it. */
INCLUDE generated/regions.ld
ENTRY(_start)

SECTIONS {
  .text ORIGIN(CODE) + HEADER : { KEEP(*(.start)) *(.text .text.* .rodata .rodata.* .srodata .srodata.*) } > CODE
  .data : { *(.data .data.* .sdata .sdata.*) } > sram
  .bss (NOLOAD) : ALIGN(4) {
    _bss = .;
    *(.bss .bss.* .sbss .sbss.*)
    . = ALIGN(4);
    _bss_end = .;
  } > sram
  _stack = ORIGIN(sram) + LENGTH(sram);
}

ASSERT(SIZEOF(.data) == 0, "start.S gives variables no value but zero")
