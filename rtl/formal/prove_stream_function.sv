// After any sequence of step codes, the address generator gives base + the sum of stride * counter,
// whatever another context does in between. The proof covers the low `Bits` bits.
module prove_stream_function #(
    parameter int Levels = 3,
    parameter int Bits = 2
) (
    input logic               clk,
    input logic               advance, next_other_context,
    input synapse_pkg::step_t next_code
);
  // Nothing sets these, so they keep any value that they start with.
  logic [31:0] base;
  logic [Levels*32-1:0] strides;
  logic started = 1'b0, is_reset = 1'b0;
  logic sums, other_context;
  synapse_pkg::step_t code;
  synapse_pkg::loop_function_t terms;
  synapse_pkg::parameters_t none;
  logic [Levels*Bits-1:0] counters_q, counters;
  logic [31:0] value;
  logic [Bits-1:0] wanted;

  synapse_clearable_stage #(
      .Width(2 + synapse_pkg::StepBits), .Depth(synapse_pkg::StrideDepth)
  ) u_turn (
      .clk_i(clk), .clear_i(!is_reset), .enable_i(advance),
      .data_i({is_reset, next_other_context, next_code}), .data_o({sums, other_context, code})
  );
  assign terms.base = base;
  assign terms.parameter_ = '0;
  assign terms.strides = (synapse_pkg::LoopLevels * 32)'(strides);

  synapse_stream_function u_function (
      .clk_i(clk), .step_i(advance), .reads_i(1'b1), .read_code_i(next_code), .parameters_i(none),
      .function_i(terms), .sums_i(sums && is_reset), .sum_code_i(code),
      .context_i(synapse_pkg::ContextBits'(other_context)), .value_o(value)
  );
  assign none = '0;

  always_comb begin
    assume (next_code == synapse_pkg::StepFirst || (next_code >= 1 && next_code <= Levels));
    assume (synapse_pkg::Contexts > 1 || !next_other_context);
    counters = counters_q;
    wanted = base[Bits-1:0];
    for (int level = 0; level < Levels; level++) begin
      if (code > level + 1) counters[level*Bits+:Bits] = '0;
      if (code == level + 1) counters[level*Bits+:Bits] = counters_q[level*Bits+:Bits] + 1'b1;
      wanted = wanted + strides[level*32+:Bits] * counters[level*Bits+:Bits];
    end
    if (is_reset && sums && !other_context && (started || code == synapse_pkg::StepFirst))
      assert (value[Bits-1:0] == wanted);
  end

  always_ff @(posedge clk) begin
    {base, strides} <= {base, strides};
    is_reset <= 1'b1;
    if (is_reset && sums && advance && !other_context) begin
      counters_q <= counters;
      if (code == synapse_pkg::StepFirst) started <= 1'b1;
    end
  end
endmodule
