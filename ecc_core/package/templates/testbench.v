// A self-checking testbench for {{ core.name }}{{ ", through its " ~ core.bus ~ " bus" if core.bus }}. It takes a netlist of that module too.
//
// It puts each step of {{ vectors }} to the core, and compares the answer bit for bit. At a wrong
// or unknown value, or if no answer comes, it prints FAILED and stops. Otherwise it prints PASSED.
{% if burst %}
// The last {{ burst }} steps are put as fast as the core takes them, so that its jobs overlap.
{% endif %}
`timescale 1ns / 1ps

module {{ core.name }}_testbench;
  parameter VECTORS = "{{ vectors }}";
  localparam STEPS = {{ steps }}, ALONE = {{ steps - burst }};  // all, and those that wait for each other
  localparam PATIENCE = {{ plan.patience }};  // more cycles than any answer can take

  // A step is these 32-bit words. A number has its lowest word first.
  localparam COMMAND = 0, STATUS = 1, OPERANDS = 2;
  localparam RESULTS = OPERANDS + {{ operand_words }};
{% if plan.seals %}
  localparam ROOT_SECRET = RESULTS + {{ result_words }};
  localparam HAS_NOISE = ROOT_SECRET + {{ root_words }}, NOISE = HAS_NOISE + 1, SAMPLES = {{ samples }};
  localparam STEP_WORDS = NOISE + SAMPLES / 32;
{% else %}
  localparam STEP_WORDS = RESULTS + {{ result_words }};
{% endif %}

{% for port in core.ports %}
  {{ "reg " if port.is_input else "wire" }} {{ "[%d:0] " % (port.width - 1) if port.width > 1 }}{{ port.name }}{{ " = 0" if port.is_input }};
{% endfor %}

  {{ core.name }} core (
{% for port in core.ports %}
      .{{ port.name }}({{ port.name }}){{ "," if not loop.last }}
{% endfor %}
  );

  reg [31:0] words[0:STEPS*STEP_WORDS-1];
  reg [31:0] reply;
  reg [63:0] cycles = 0, deadline = PATIENCE;
  integer step = 0, sent, answered, i;
  reg may_send, has_answer;

  function [31:0] word(input integer place);
    word = words[step*STEP_WORDS+place];
  endfunction

  task fail(input [8*48-1:0] what);
    begin
      $display("FAILED in step %0d of %0s, in cycle %0d: %0s", step, VECTORS, cycles, what);
      $stop;
      $finish;
    end
  endtask

  task check(input [8*48-1:0] what, input [31:0] found, input [31:0] right);
    if (found !== right || ^right === 1'bx) begin
      $display("%0s: found %h, expected %h", what, found, right);
      fail("a value is wrong or unknown");
    end
  endtask

{% if plan.seals %}
  integer sample = SAMPLES;  // the next that the core takes
  reg [31:0] samples;
  reg is_sampled;

{% endif %}
  // One clock cycle. Inputs change and outputs are read between these, while the clock is low.
  task tick;
    begin
{% if plan.seals %}
      noise_valid = sample < SAMPLES;
      samples = noise_valid ? word(NOISE + sample / 32) : 0;
      noise_bit = samples[sample%32];
      #4 is_sampled = noise_valid && noise_ready;
      if (is_sampled) sample = sample + 1;
      {{ clock }} = 1;
{% else %}
      #4 {{ clock }} = 1;
{% endif %}
      #5 {{ clock }} = 0;
      #1 cycles = cycles + 1;
      if (cycles > deadline) fail("the core has not answered");
    end
  endtask

  // No output depends on an input in the same cycle, so it can be read as soon as that is set.
`define AWAIT(line) \
  while (line !== 1'b1) begin \
    if (line !== 1'b0) fail("a handshake is unknown"); \
    tick; \
  end

{% if core.has_registers %}
  reg is_error;

  task transfer(input writes, input [11:0] address, input [31:0] value);
    begin
{% if core.bus == "wishbone" %}
      {wb_cyc, wb_stb, wb_we, wb_sel, wb_adr, wb_dat_w} = {2'b11, writes, 4'hf, address[11:2], value};
      tick;
      `AWAIT((wb_ack | wb_err))
      {is_error, reply} = {wb_err, wb_dat_r};
      tick;
      {wb_cyc, wb_stb} = 0;
      tick;
{% elif core.bus == "apb" %}
      {s_apb_psel, s_apb_pwrite, s_apb_pstrb} = {1'b1, writes, {4{writes}}};
      {s_apb_paddr, s_apb_pwdata} = {address, value};
      tick;
      s_apb_penable = 1;
      `AWAIT(s_apb_pready)
      {is_error, reply} = {s_apb_pslverr, s_apb_prdata};
      tick;
      {s_apb_psel, s_apb_penable} = 0;
{% else %}
      {s_axi_awaddr, s_axi_araddr, s_axi_wdata, s_axi_wstrb} = {address, address, value, 4'hf};
      {s_axi_awvalid, s_axi_wvalid, s_axi_arvalid} = {writes, writes, !writes};
      `AWAIT((writes ? s_axi_awready & s_axi_wready : s_axi_arready))
      tick;
      {s_axi_awvalid, s_axi_wvalid, s_axi_arvalid} = 0;
      `AWAIT((writes ? s_axi_bvalid : s_axi_rvalid))
      {is_error, reply} = {writes ? s_axi_bresp[1] : s_axi_rresp[1], s_axi_rdata};
      {s_axi_bready, s_axi_rready} = 2'b11;
      tick;
      {s_axi_bready, s_axi_rready} = 0;
{% endif %}
    end
  endtask

  task write(input [11:0] address, input [31:0] value);
    begin
      transfer(1, address, value);
      check("a write's error", is_error, 0);
    end
  endtask

  task read(input [11:0] address);
    begin
      transfer(0, address, 0);
      check("a read's error", is_error, 0);
    end
  endtask

  task begin_steps;
    begin
{% for register, constant in constants %}
      read('h{{ "%03x" % register.address }});
      check("{{ register.name | upper }}", reply, 'h{{ "%x" % constant }});
{% endfor %}
      transfer(0, 'h{{ "%03x" % rm.OPERANDS[0].address }}, 0);
      check("the error of reading an operand", is_error, 1);
      reply = 1;
      while (reply[{{ rm.STATUS.fields.busy.offset }}] !== 1'b0) read('h{{ "%03x" % rm.STATUS.address }});  // It may be wiping its RAM.
      write('h{{ "%03x" % rm.CONTROL.address }}, 1);  // the interrupt
    end
  endtask

  task look;
    begin
      read('h{{ "%03x" % rm.STATUS.address }});
      {may_send, has_answer} = {!reply[{{ rm.STATUS.fields.busy.offset }}], reply[{{ rm.STATUS.fields.done.offset }}]};
    end
  endtask

  task send_request;
    begin
{% for register, place in operands.items() %}
      for (i = 0; i < {{ place | length }}; i = i + 1) write('h{{ "%03x" % register.address }} + 4 * i, word(OPERANDS + {{ place.start }} + i));  // {{ register.name | upper }}
{% endfor %}
      write('h{{ "%03x" % rm.COMMAND.address }}, word(COMMAND) | (step >= ALONE) << {{ rm.COMMAND.fields.queue.offset }});
    end
  endtask

  task take_answer;
    begin
      `AWAIT(irq)
      read('h{{ "%03x" % rm.STATUS.address }});
      check("STATUS.done", reply[{{ rm.STATUS.fields.done.offset }}], 1);
      check("STATUS.code", reply[{{ rm.STATUS.fields.code.offset }}+:{{ rm.STATUS.fields.code.width }}], word(STATUS));
{% for register, place in results.items() %}
      for (i = 0; i < {{ place | length }}; i = i + 1) begin
        read('h{{ "%03x" % register.address }} + 4 * i);
        check("{{ register.name | upper }}", reply, word(RESULTS + {{ place.start }} + i));
      end
{% endfor %}
      write('h{{ "%03x" % rm.STATUS.address }}, 1 << {{ rm.STATUS.fields.done.offset }});
      if (step < ALONE) `AWAIT(!irq)
    end
  endtask
{% elif core.bus %}
  task send(input [31:0] value, input is_last);
    begin
      // A full core stops in mid-packet, until an answer has been taken.
      while (step >= ALONE && s_axis_tready === 1'b0)
        if (m_axis_tvalid) take_oldest_answer;
        else tick;
      {s_axis_tvalid, s_axis_tlast, s_axis_tdata} = {1'b1, is_last, value};
      `AWAIT(s_axis_tready)
      tick;
      s_axis_tvalid = 0;
    end
  endtask

  task receive(input is_last);
    begin
      `AWAIT(m_axis_tvalid)
      check("m_axis_tlast", m_axis_tlast, is_last);
      {m_axis_tready, reply} = {1'b1, m_axis_tdata};
      tick;
      m_axis_tready = 0;
    end
  endtask

  task look;
    {may_send, has_answer} = {s_axis_tready, m_axis_tvalid};
  endtask

  task send_request;
    begin
      send(word(COMMAND), 0);
      for (i = OPERANDS; i < RESULTS; i = i + 1) send(word(i), i == RESULTS - 1);
    end
  endtask

  task take_answer;
    integer i;
    begin
      receive(0);
      check("the status", reply, word(STATUS) << {{ rm.STATUS.fields.code.offset }} | 1 << {{ rm.STATUS.fields.done.offset }});
      for (i = 0; i < {{ result_words }}; i = i + 1) begin
        receive(i == {{ result_words - 1 }});
        check("a result", reply, word(RESULTS + i));
      end
    end
  endtask
{% else %}
  reg [{{ 32 * [operand_words, result_words] | max - 1 }}:0] number;

  task look;
    {may_send, has_answer} = {in_ready, out_valid};
  endtask

  task send_request;
    begin
      reply = word(COMMAND);  // It has the small inputs, as the register COMMAND would.
{% for name, bits in rm.COMMAND.fields.items() if name in plan.request_fields %}
      in_{{ name }} = reply[{{ bits.offset }}+:{{ plan.request_fields[name] }}];
{% endfor %}
{% for register, place in operands.items() %}
      for (i = 0; i < {{ place | length }}; i = i + 1) number[32*i+:32] = word(OPERANDS + {{ place.start }} + i);
      in_{{ register.name }} = number[{{ plan.request_fields[register.name] - 1 }}:0];
{% endfor %}
      in_valid = 1;
      `AWAIT(in_ready)
      tick;
      in_valid = 0;
    end
  endtask

  task take_answer;
    begin
      `AWAIT(out_valid)
      check("out_status", out_status, word(STATUS));
{% for register, place in results.items() %}
      number = {{ register.name }};
      for (i = 0; i < {{ place | length }}; i = i + 1) check("{{ register.name }}", number[32*i+:32], word(RESULTS + {{ place.start }} + i));
{% endfor %}
      out_ready = 1;
      tick;
      out_ready = 0;
    end
  endtask
{% endif %}

  task take_oldest_answer;
    begin
      step = answered;
      take_answer;
      answered = answered + 1;
      deadline = cycles + 2 * PATIENCE;
      step = sent;
    end
  endtask

  initial begin
    words[(STEPS-1)*STEP_WORDS+STATUS] = -1;
    $readmemh(VECTORS, words);
    if (&words[(STEPS-1)*STEP_WORDS+STATUS]) fail("the vectors are missing or cut short");
    {{ reset }} = {{ 0 if core.resetn else 1 }};
    repeat (2) tick;
    {{ reset }} = {{ 1 if core.resetn else 0 }};
    tick;
{% if core.has_registers %}
    begin_steps;
{% endif %}
    for (step = 0; step < ALONE; step = step + 1) begin
      deadline = cycles + 2 * PATIENCE;
{% if plan.seals %}
      for (i = 0; i < {{ root_words }}; i = i + 1) root_secret[32*i+:32] = word(ROOT_SECRET + i);
      sample = word(HAS_NOISE) != 0 ? 0 : SAMPLES;
{% endif %}
      send_request;
      take_answer;
    end
    sent = ALONE;
    answered = ALONE;
    while (answered < STEPS) begin
      look;
      if (may_send && sent < STEPS) begin
        step = sent;
        send_request;
        sent = sent + 1;
      end else if (has_answer) take_oldest_answer;
      else tick;
    end
    $display("PASSED %0d steps in %0d cycles", STEPS, cycles);
    $finish;
  end
endmodule
`undef AWAIT
