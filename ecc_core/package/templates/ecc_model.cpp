// The driver's ecc_read and ecc_write, as transfers on the {{ core.bus }} bus of a Verilated core.
#include "ecc_model.h"

#include <cstdio>
#include <cstdlib>
#include <random>

#include "Vcore.h"

namespace {

struct Model {
  VerilatedContext context;
  Vcore core{&context};
  uint64_t cycles = 0, errors = 0;

  void tick() {
    core.eval();
{% if plan.seals %}
    core.noise_valid = 1;
    if (core.noise_ready) core.noise_bit = ecc_model_random() & 1;
{% endif %}
    core.{{ clock }} = 1;
    core.eval();
    core.{{ clock }} = 0;
    core.eval();
    cycles++;
  }

  // Every transfer ends within a few cycles, unless the Verilog has been changed.
  template <typename Condition>
  void await(Condition holds) {
    for (int left = 100; !holds(); left--) {
      if (!left) {
        std::fputs("ecc_model: the bus does not answer\n", stderr);
        std::abort();
      }
      tick();
    }
  }

  uint32_t transfer(bool writes, uint32_t address, uint32_t value) {
{% if core.bus == "wishbone" %}
    core.wb_cyc = core.wb_stb = 1;
    core.wb_we = writes;
    core.wb_sel = 15;
    core.wb_adr = address % 4096 / 4;
    core.wb_dat_w = value;
    tick();
    await([&] { return core.wb_ack || core.wb_err; });
    errors += core.wb_err;
    uint32_t reply = core.wb_dat_r;
    bool is_refused = core.wb_err;
    tick();
    core.wb_cyc = core.wb_stb = 0;
    if (is_refused) tick();  // It stays refused while its strobe is held.
{% elif core.bus == "apb" %}
    core.s_apb_psel = 1;
    core.s_apb_pwrite = writes;
    core.s_apb_pstrb = writes ? 15 : 0;
    core.s_apb_paddr = address % 4096;
    core.s_apb_pwdata = value;
    tick();
    core.s_apb_penable = 1;
    await([&] { return core.s_apb_pready; });
    errors += core.s_apb_pslverr;
    uint32_t reply = core.s_apb_prdata;
    tick();
    core.s_apb_psel = core.s_apb_penable = 0;
{% else %}
    core.s_axi_awaddr = core.s_axi_araddr = address % 4096;
    core.s_axi_wdata = value;
    core.s_axi_wstrb = 15;
    core.s_axi_awvalid = core.s_axi_wvalid = writes;
    core.s_axi_arvalid = !writes;
    core.s_axi_bready = core.s_axi_rready = 1;
    await([&] { return writes ? core.s_axi_awready : core.s_axi_arready; });
    tick();
    core.s_axi_awvalid = core.s_axi_wvalid = core.s_axi_arvalid = 0;
    await([&] { return writes ? core.s_axi_bvalid : core.s_axi_rvalid; });
    errors += (writes ? core.s_axi_bresp : core.s_axi_rresp) != 0;
    uint32_t reply = core.s_axi_rdata;
    tick();
{% endif %}
    return reply;
  }
};

Model &model_at(volatile void *base) { return *static_cast<Model *>(const_cast<void *>(base)); }

}  // namespace

extern "C" {

uint32_t ecc_read(volatile void *base, uint32_t offset) {
  return model_at(base).transfer(false, offset, 0);
}

void ecc_write(volatile void *base, uint32_t offset, uint32_t value) {
  model_at(base).transfer(true, offset, value);
}

void *ecc_model_open(void) {
  Model *model = new Model;
  ecc_model_reset(model);
  return model;
}

void ecc_model_close(void *model) { delete static_cast<Model *>(model); }

void ecc_model_reset(void *model) {
  model_at(model).core.{{ reset }} = {{ 0 if core.resetn else 1 }};
  ecc_model_run(model, 2);
  model_at(model).core.{{ reset }} = {{ 1 if core.resetn else 0 }};
  ecc_model_run(model, 1);
}

void ecc_model_run(void *model, uint64_t cycles) {
  while (cycles--) model_at(model).tick();
}

int ecc_model_irq(void *model) { return model_at(model).core.irq; }
uint64_t ecc_model_cycles(void *model) { return model_at(model).cycles; }
uint64_t ecc_model_bus_errors(void *model) { return model_at(model).errors; }

uint32_t ecc_model_random(void) {
  static thread_local std::random_device source;
  return source();
}
{% if plan.seals %}

void ecc_model_set_root_secret(void *model, const uint8_t secret[32]) {
  for (int word = 0; word < 8; word++) {
    uint32_t value = 0;
    for (int byte = 0; byte < 4; byte++) value = value << 8 | secret[28 - 4 * word + byte];
    model_at(model).core.root_secret[word] = value;
  }
}
{% endif %}
}
