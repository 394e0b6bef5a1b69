# Tests {{ core.name }}{{ ", and builds its model for firmware" if core.has_driver }}. None of this needs Python.
#
#   make test                  in Verilator 5 if there is one, or else in Icarus
#   make test SIM=icarus       slower, but it has unknown values, and so finds them
#   make test NETLIST=gates.v CELLS="cells.v"
#                              on a synthesised netlist, with its library's models
{% if core.has_driver %}
#   make model                 build/libecc_model.so: the C driver on the simulated Verilog
#   make example               builds and runs model/example.c on that
{% endif %}

TOP := {{ core.name }}
RTL :={% for name in sources %} \
  {{ name }}{% endfor %}


VERILATOR ?= verilator
SIM ?= $(if $(shell command -v $(VERILATOR)),verilator,icarus)
DESIGN := $(if $(NETLIST),$(NETLIST) $(CELLS),$(RTL))
BENCH := testbench/testbench.v

.PHONY: test run-icarus run-verilator{{ " model example" if core.has_driver }} clean

# A simulator may end with status 0 at any point, so only the testbench's last line counts.
test: run-$(SIM)
	@grep -q '^PASSED' build/test.log

run-icarus: | build
	rm -f build/test.log
{% if plan.target in ("xc7", "ecp5") %}
	@# The macro selects the sources' own models of the vendor's cells.
	iverilog -g2012 $(if $(NETLIST),,-DVERILATOR) -s $(TOP)_testbench -o build/icarus $(BENCH) $(DESIGN)
{% else %}
	iverilog -g2012 -s $(TOP)_testbench -o build/icarus $(BENCH) $(DESIGN)
{% endif %}
	vvp -N build/icarus | tee build/test.log

run-verilator: | build
	rm -f build/test.log
	$(VERILATOR) --binary -j 0 -Wno-fatal -Wno-lint -Wno-style --x-assign unique --x-initial unique \
	  --top-module $(TOP)_testbench -Mdir build/verilator -o testbench $(BENCH) $(DESIGN) >build/verilator.log
	build/verilator/testbench +verilator+rand+reset+2 +verilator+seed+1 | tee build/test.log

{% if core.has_driver %}
model: build/libecc_model.so

build/ecc_core.o: driver/ecc_core.c driver/ecc_core.h driver/ecc_core_regs.h | build
	$(CC) -std=c99 -O2 -fPIC -DECC_CUSTOM_IO $(CFLAGS) -c -o $@ $<

build/libecc_model.so: model/ecc_model.cpp model/ecc_model.h build/ecc_core.o $(RTL)
	rm -f build/model/libecc_model.so
	$(VERILATOR) --cc --exe --build -j 0 -Wno-fatal --prefix Vcore --top-module $(TOP) -Mdir build/model \
	  -CFLAGS -fPIC -LDFLAGS "-shared ../ecc_core.o" -o libecc_model.so $(RTL) $(abspath $<) >build/model.log
	cp build/model/libecc_model.so $@

build/example: model/example.c build/libecc_model.so
	$(CC) -std=c99 -Idriver -Imodel $(CFLAGS) -o $@ $< -Lbuild -lecc_model -Wl,-rpath,$(abspath build)

example: build/example
	build/example

{% endif %}
build:
	mkdir -p build

clean:
	rm -rf $(addprefix build/,test.log icarus verilator verilator.log model model.log ecc_core.o libecc_model.so example)
