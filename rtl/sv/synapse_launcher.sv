// Runs a launch: it cues each step to the tiles, `ControlDepth` cycles before they run it.
//
// `busy_o` lasts until the scratchpad has answered the last step's requests. Everything holds in a
// cycle without `step_o`.
module synapse_launcher (
    input  logic                          clk_i,
    input  logic                          rst_ni,
    input  logic                          launch_i,
    input  logic                          config_bank_i,
    input  synapse_pkg::named_registers_t registers_i,
    input  logic                          will_step_i,
    input  logic                          exited_i,
    output logic                          busy_o,
    output logic                          step_o,
    // The wave that is cued starts an iteration.
    output logic                          iterating_o,
    output synapse_pkg::cue_t             stream_cue_o, cue_o,
    output synapse_pkg::history_t         stream_history_o, history_o,
    output synapse_pkg::parameters_t      parameters_o,
    // The step that the tiles are at.
    output synapse_pkg::cue_t             running_o
);
  localparam int SlotBits = synapse_pkg::SlotBits;
  localparam int ParameterBits = $bits(parameters_o) - 32;
  localparam int ToCue = synapse_pkg::ContextDepth + synapse_pkg::CodeDepth;
  localparam int FromCue = synapse_pkg::StrideDepth + synapse_pkg::WordDepth;

  synapse_pkg::slot_t slot_q, last_slot_q;
  synapse_pkg::step_t next_code, code;
  logic [synapse_pkg::StageBits-1:0] drain_q;
  logic [3:0] tail_q;
  logic [31:0] ii;
  logic starts, stepping_q, ends_wave, iterates_again;

  // The sequencer's registers still hold the launch's arguments a cycle after its command.
  synapse_clearable_stage #(.Depth(synapse_pkg::LaunchDepth)) u_start (
      .clk_i, .clear_i(!rst_ni), .enable_i(1'b1), .data_i(launch_i), .data_o(starts)
  );
  synapse_stage #(.Depth(synapse_pkg::ScratchpadDepth)) u_step (
      .clk_i, .enable_i(1'b1), .data_i(will_step_i), .data_o(step_o)
  );

  assign ii = registers_i[synapse_pkg::RegLaunchIi*32+:32];
  assign ends_wave = stepping_q && slot_q == last_slot_q;
  assign iterates_again = iterating_o && next_code != synapse_pkg::StepIdle && !exited_i;
  assign code = iterates_again ? next_code
      : iterating_o ? synapse_pkg::StepEnd : synapse_pkg::StepIdle;
  assign stream_cue_o = {stepping_q, ends_wave, config_bank_i, slot_q};

  synapse_launch_nest u_nest (
      .clk_i, .launch_i(starts), .registers_i, .advance_i(step_o && ends_wave), .code_o(next_code)
  );
  synapse_clearable_stage #(.Width(synapse_pkg::CueBits), .Depth(ToCue)) u_cue (
      .clk_i, .clear_i(!busy_o), .enable_i(step_o), .data_i(stream_cue_o), .data_o(cue_o)
  );
  synapse_clearable_stage #(.Width(synapse_pkg::CueBits), .Depth(FromCue)) u_running (
      .clk_i, .clear_i(!busy_o), .enable_i(step_o), .data_i(cue_o), .data_o(running_o)
  );
  synapse_history #(.Depth(synapse_pkg::ContextDepth)) u_stream_history (
      .clk_i, .busy_i(busy_o), .step_i(step_o), .ends_wave_i(ends_wave), .code_i(code),
      .history_o(stream_history_o)
  );
  synapse_history #(.Depth(ToCue + synapse_pkg::StrideDepth)) u_history (
      .clk_i, .busy_i(busy_o), .step_i(step_o), .ends_wave_i(ends_wave), .code_i(code), .history_o
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {stepping_q, iterating_o} <= '0;
    end else if (starts) begin
      {stepping_q, iterating_o} <= '1;
    end else if (step_o && ends_wave) begin
      iterating_o <= iterates_again;
      stepping_q  <= iterates_again || drain_q != '0;
    end

    if (launch_i) tail_q <= 4'(ToCue + FromCue + synapse_pkg::AnswerSteps);
    else if (step_o && !starts && !stepping_q) tail_q <= tail_q - 4'd1;

    if (!rst_ni) busy_o <= 1'b0;
    else if (launch_i) busy_o <= 1'b1;
    else if (step_o && !starts && !stepping_q && tail_q == 4'd1) busy_o <= 1'b0;
  end

  always_ff @(posedge clk_i) begin
    if (starts) begin
      if ($signed(ii) < 1) last_slot_q <= '0;
      else if (ii < synapse_pkg::ControlWords) last_slot_q <= SlotBits'(ii - 32'd1);
      else last_slot_q <= SlotBits'(synapse_pkg::ControlWords - 1);
      drain_q <= registers_i[synapse_pkg::RegLaunchDrain*32+:synapse_pkg::StageBits];
      parameters_o <= {registers_i[synapse_pkg::RegLaunchParameter1*32+:ParameterBits], 32'd0};
      slot_q <= '0;
    end else if (step_o && ends_wave) begin
      if (!iterates_again) drain_q <= drain_q - 1'b1;
      slot_q <= '0;
    end else if (step_o && stepping_q) begin
      slot_q <= slot_q + 1'b1;
    end
  end

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni) begin
      LaunchFindsArrayIdle : assert (!(launch_i && busy_o));
      StepsOnlyWhileBusy : assert (!stepping_q || busy_o);
      SlotWithinInterval : assert (!stepping_q || slot_q <= last_slot_q);
    end
  end
`endif
endmodule
