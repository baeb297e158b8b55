// The steps of a word's way from a neighbour's output register, after the first.
module synapse_link #(
    parameter int Latency = 2
) (
    input  logic               clk_i,
    input  logic               busy_i,
    input  logic               step_i,
    input  synapse_pkg::word_t word_i,
    output synapse_pkg::word_t word_o
);
  localparam int Bits = (Latency - 1) * synapse_pkg::WordBits;

  logic [Bits-1:0] words_q, words_d;

  assign {word_o, words_d} = {words_q, word_i};

  always_ff @(posedge clk_i) begin
    if (!busy_i) words_q <= '0;
    else if (step_i) words_q <= words_d;
  end
endmodule
