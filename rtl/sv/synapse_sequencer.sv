// Runs the image's commands: one in each cycle, once it has what it waits for.
module synapse_sequencer (
    input  logic                          clk_i,
    input  logic                          rst_ni,
    input  logic                          start_i,
    input  logic [31:0]                   boot_address_i,
    input  logic [31:0]                   command_count_i,
    output logic [7:0]                    status_o,
    output logic [31:0]                   position_o,
    input  synapse_pkg::command_t         command_i,
    output logic                          executes_o,
    output synapse_pkg::named_registers_t registers_o,
    input  logic                          dma_full_i,
    input  logic                          dma_idle_i,
    input  logic                          dma_configuring_i,
    input  logic                          dma_completes_i,
    output logic                          issue_o,
    output synapse_pkg::transfer_t        transfer_o,
    input  logic                          array_busy_i,
    output logic                          launch_o,
    output logic                          clear_o
);
  logic [31:0] count_q, tickets_q, complete_q;
  logic [31:0] x, b, y, value, body, next, skipped, position_d;
  logic [7:0] kind, status_d;
  logic booted_q, fetched, ready, is_arithmetic, is_transfer, transfer_is_empty, issues;
  logic opens, ends_pass, loops_full, loops_empty, repeats;

  assign kind = command_i.kind;
  assign y = b + command_i.immediate;
  assign next = position_o + 32'd1;
  assign skipped = next + 32'(command_i.immediate[15:0]);
  assign fetched = status_o == synapse_pkg::StatusRunning && booted_q;

  synapse_sequencer_registers u_registers (
      .clk_i, .clear_i(start_i), .a_i(command_i.a), .b_i(command_i.b), .a_o(x), .b_o(b),
      .write_i(executes_o && (is_arithmetic || is_transfer)), .write_number_i(command_i.result),
      .write_data_i(is_transfer ? tickets_q + 32'(issues) : value), .named_o(registers_o)
  );
  synapse_sequencer_alu u_alu (
      .kind_i(kind), .x_i(x), .y_i(y), .is_arithmetic_o(is_arithmetic), .value_o(value)
  );
  synapse_transfer_decoder u_transfer (
      .boot_i(start_i), .boot_address_i, .command_count_i, .enable_i(is_transfer),
      .command_kind_i(kind), .registers_i(registers_o), .transfer_o, .empty_o(transfer_is_empty)
  );
  synapse_loop_stack u_loops (
      .clk_i, .clear_i(start_i), .open_i(executes_o && opens), .passes_i(x), .body_i(next),
      .end_pass_i(executes_o && ends_pass), .full_o(loops_full), .empty_o(loops_empty),
      .repeats_o(repeats), .body_o(body)
  );

  always_comb begin
    {is_transfer, opens, ends_pass} = '0;
    ready = 1'b1;
    position_d = next;
    status_d = synapse_pkg::StatusRunning;
    case (kind)
      synapse_pkg::CommandLoop: begin
        opens = $signed(x) > 0;
        if (!opens) position_d = skipped;
        else if (loops_full) status_d = synapse_pkg::StatusTooManyLoops;
      end
      synapse_pkg::CommandEndLoop: begin
        ends_pass = 1'b1;
        if (loops_empty) status_d = synapse_pkg::StatusNoOpenLoop;
        else if (repeats) position_d = body;
      end
      synapse_pkg::CommandSkipIfZero: if (x == '0) position_d = skipped;
      synapse_pkg::CommandLoad, synapse_pkg::CommandStore, synapse_pkg::CommandFill: begin
        is_transfer = 1'b1;
        ready = !dma_full_i;
      end
      synapse_pkg::CommandConfigure, synapse_pkg::CommandBind: begin
        is_transfer = 1'b1;
        ready = !dma_full_i && !array_busy_i;
      end
      synapse_pkg::CommandClear, synapse_pkg::CommandLaunch:
        ready = !array_busy_i && !dma_configuring_i;
      synapse_pkg::CommandWaitDma: begin
        ready = $signed(complete_q) >= $signed(y);
        if (!ready && dma_idle_i && !array_busy_i) status_d = synapse_pkg::StatusHang;
      end
      synapse_pkg::CommandWaitArray: ready = !array_busy_i;
      synapse_pkg::CommandHalt: begin
        ready = !array_busy_i && dma_idle_i;
        if (ready) status_d = synapse_pkg::StatusHalted;
      end
      default: if (!is_arithmetic) status_d = synapse_pkg::StatusUnknownCommand;
    endcase
    if (position_o >= count_q) status_d = synapse_pkg::StatusPastTheEnd;
  end

  assign executes_o = fetched && ready
      && (status_d == synapse_pkg::StatusRunning || status_d == synapse_pkg::StatusHalted);
  assign issues = executes_o && is_transfer && !transfer_is_empty;
  assign issue_o = start_i || issues;
  assign launch_o = executes_o && kind == synapse_pkg::CommandLaunch;
  assign clear_o = executes_o && kind == synapse_pkg::CommandClear;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) status_o <= synapse_pkg::StatusHalted;
    else if (start_i) status_o <= synapse_pkg::StatusRunning;
    else if (fetched) status_o <= status_d;
  end

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      count_q <= command_count_i;
      position_o <= '0;
      tickets_q <= 32'd1;
      complete_q <= '0;
      booted_q <= 1'b0;
    end else begin
      if (executes_o) position_o <= position_d;
      if (issues) tickets_q <= tickets_q + 32'd1;
      if (dma_completes_i) begin
        complete_q <= complete_q + 32'd1;
        booted_q <= 1'b1;
      end
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      StartsOnlyWhenHalted : assert (!start_i || status_o == synapse_pkg::StatusHalted);
      ProgramFits : assert (!start_i || command_count_i - 32'd1 < synapse_pkg::ProgramCapacity);
      TicketsMatchQueue : assert (!fetched || dma_idle_i == (tickets_q == complete_q));
    end
  end
`endif
endmodule
