// The step codes of the latest waves, newest first, as seen `Depth` steps behind the launcher.
module synapse_history #(
    parameter int Depth = 0
) (
    input  logic                  clk_i,
    input  logic                  busy_i,
    input  logic                  step_i,
    input  logic                  ends_wave_i,
    // That of the wave which follows.
    input  synapse_pkg::step_t    code_i,
    output synapse_pkg::history_t history_o
);
  localparam int Bits = $bits(history_o);

  synapse_pkg::step_t code;
  logic ends_wave;

  synapse_clearable_stage #(.Width(1 + synapse_pkg::StepBits), .Depth(Depth)) u_code (
      .clk_i, .clear_i(!busy_i), .enable_i(step_i), .data_i({ends_wave_i, code_i}),
      .data_o({ends_wave, code})
  );

  always_ff @(posedge clk_i) begin
    if (!busy_i) history_o <= Bits'(synapse_pkg::StepFirst);
    else if (step_i && ends_wave) history_o <= {history_o[Bits-synapse_pkg::StepBits-1:0], code};
  end
endmodule
