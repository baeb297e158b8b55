// The steps of a word's way after the first: from a neighbour's output register, or from a bank.
module synapse_link #(
    parameter int Latency = 2
) (
    input  logic               clk_i,
    input  logic               busy_i,
    input  logic               step_i,
    input  synapse_pkg::word_t word_i,
    output synapse_pkg::word_t word_o
);
  synapse_clearable_stage #(.Width(synapse_pkg::WordBits), .Depth(Latency - 1)) u_words (
      .clk_i, .clear_i(!busy_i), .enable_i(step_i), .data_i(word_i), .data_o(word_o)
  );
endmodule
