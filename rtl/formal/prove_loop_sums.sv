// After any sequence of step codes, the value is base + the sum of stride * counter.
// The proof covers two levels and the low `Bits` bits.
module prove_loop_sums #(
    parameter int Levels = 2,
    parameter int Bits = 2
) (
    input logic               clk,
    input logic               advance,
    input synapse_pkg::step_t code
);
  // Nothing sets these, so they keep any value that they start with.
  logic [31:0] base;
  logic [Levels*32-1:0] strides;
  logic started = 1'b0;
  logic [Levels*Bits-1:0] counters_q, counters;
  logic [31:0] value;
  logic [Bits-1:0] wanted;

  synapse_loop_sums #(.Levels(Levels)) u_sums (
      .clk_i(clk), .enable_i(advance), .code_i(code), .base_i(base), .strides_i(strides),
      .value_o(value)
  );

  always_comb begin
    assume (code == synapse_pkg::StepFirst || (code >= 1 && code <= Levels));
    counters = counters_q;
    wanted = base[Bits-1:0];
    for (int level = 0; level < Levels; level++) begin
      if (code > level + 1) counters[level*Bits+:Bits] = '0;
      if (code == level + 1) counters[level*Bits+:Bits] = counters_q[level*Bits+:Bits] + 1'b1;
      wanted = wanted + strides[level*32+:Bits] * counters[level*Bits+:Bits];
    end
    if (started || code == synapse_pkg::StepFirst) assert (value[Bits-1:0] == wanted);
  end

  always_ff @(posedge clk) begin
    {base, strides} <= {base, strides};
    if (advance) begin
      counters_q <= counters;
      if (code == synapse_pkg::StepFirst) started <= 1'b1;
    end
  end
endmodule
