// Runs a launch: its steps, its waves and the history of their step codes.
//
// The first step is in the cycle after `launch_i`. `busy_o` lasts until the scratchpad has served
// the last step's requests, and `stall_i` holds everything.
module synapse_launcher (
    input  logic                          clk_i,
    input  logic                          rst_ni,
    input  logic                          launch_i,
    input  synapse_pkg::named_registers_t registers_i,
    input  logic                          stall_i,
    output logic                          busy_o,
    output logic                          step_o,
    output logic                          wave_ends_o,
    // This wave starts an iteration.
    output logic                          iterating_o,
    output synapse_pkg::slot_t            slot_o,
    output synapse_pkg::history_t         history_o,
    output synapse_pkg::parameters_t      parameters_o
);
  localparam int SlotBits = $bits(slot_o);
  localparam int HistoryBits = $bits(history_o);
  localparam int StepBits = synapse_pkg::StepBits;
  localparam int StageBits = $clog2(HistoryBits / StepBits);
  localparam int ParameterBits = $bits(parameters_o) - 32;

  synapse_pkg::slot_t last_slot_q;
  synapse_pkg::step_t next_code, code;
  logic [StageBits-1:0] drain_q;
  logic [31:0] ii;
  logic stepping_q, iterates_again;

  assign ii = registers_i[synapse_pkg::RegLaunchIi*32+:32];
  assign step_o = stepping_q && !stall_i;
  assign wave_ends_o = step_o && slot_o == last_slot_q;
  assign iterates_again = iterating_o && next_code != synapse_pkg::StepIdle;
  assign code = iterating_o && !iterates_again ? synapse_pkg::StepEnd : next_code;

  synapse_launch_nest u_nest (
      .clk_i, .launch_i, .registers_i, .advance_i(wave_ends_o), .code_o(next_code)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {busy_o, stepping_q, iterating_o} <= '0;
    end else if (launch_i) begin
      {busy_o, stepping_q, iterating_o} <= '1;
    end else if (wave_ends_o) begin
      iterating_o <= iterates_again;
      stepping_q  <= iterates_again || drain_q != '0;
    end else if (!stepping_q && !stall_i) begin
      busy_o <= 1'b0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (launch_i) begin
      if ($signed(ii) < 1) last_slot_q <= '0;
      else if (ii < synapse_pkg::ControlWords) last_slot_q <= SlotBits'(ii - 32'd1);
      else last_slot_q <= SlotBits'(synapse_pkg::ControlWords - 1);
      drain_q <= registers_i[synapse_pkg::RegLaunchDrain*32+:StageBits];
      parameters_o <= {registers_i[synapse_pkg::RegLaunchParameter1*32+:ParameterBits], 32'd0};
      history_o <= HistoryBits'(synapse_pkg::StepFirst);
      slot_o <= '0;
    end else if (wave_ends_o) begin
      if (!iterates_again) drain_q <= drain_q - 1'b1;
      history_o <= {history_o[HistoryBits-StepBits-1:0], code};
      slot_o <= '0;
    end else if (step_o) begin
      slot_o <= slot_o + 1'b1;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      LaunchFindsArrayIdle : assert (!(launch_i && busy_o));
      StepsOnlyWhileBusy : assert (!stepping_q || busy_o);
      SlotWithinInterval : assert (!stepping_q || slot_o <= last_slot_q);
      StallsOnlyWhileBusy : assert (!stall_i || busy_o);
    end
  end
`endif
endmodule
