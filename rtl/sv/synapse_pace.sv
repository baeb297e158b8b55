// A nearby copy of the two signals that reach every register of the array.
module synapse_pace (
    input  logic clk_i,
    input  logic busy_i,
    input  logic will_step_i,
    output logic busy_o,
    output logic step_o
);
  synapse_stage #(.Depth(synapse_pkg::LaunchDepth)) u_busy (
      .clk_i, .enable_i(1'b1), .data_i(busy_i), .data_o(busy_o)
  );
  synapse_stage #(.Depth(synapse_pkg::ScratchpadDepth)) u_step (
      .clk_i, .enable_i(1'b1), .data_i(will_step_i), .data_o(step_o)
  );
endmodule
