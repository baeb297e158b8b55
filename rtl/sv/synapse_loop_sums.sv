// Follows base + sum of stride * counter over a loop nest with one adder, for each of several
// contexts. Sum n is the function's value where the counters inside level n are zero.
module synapse_loop_sums #(
    parameter int Levels = 1,
    parameter int Contexts = 1,
    parameter int ContextBits = 1
) (
    input  logic                   clk_i,
    // While enabled, `value_o` is the value after this step code. `advance_i` takes that step.
    input  logic                   enable_i,
    input  logic                   advance_i,
    input  synapse_pkg::step_t     code_i,
    input  logic [ContextBits-1:0] context_i,
    input  logic [31:0]            base_i,
    input  logic [Levels*32-1:0]   strides_i,
    output logic [31:0]            value_o
);
  logic [Levels*32-1:0] sums_q[Contexts];
  logic [Levels*32-1:0] sums_d;

  always_comb begin
    sums_d = '0;
    value_o = '0;
    if (enable_i) begin
      sums_d = sums_q[context_i];
      value_o = base_i;
      for (int level = 0; level < Levels; level++) begin
        if (32'(code_i) == level + 1) value_o = sums_d[level*32+:32] + strides_i[level*32+:32];
      end
      for (int level = 0; level < Levels; level++) begin
        if (level < 32'(code_i)) sums_d[level*32+:32] = value_o;
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (enable_i && advance_i) sums_q[context_i] <= sums_d;
  end
endmodule
