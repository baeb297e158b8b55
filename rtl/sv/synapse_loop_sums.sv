// Follows base + sum of stride * counter over a loop nest. Sum n is the function's value where the
// counters inside level n are zero. Each level has an adder, as the step code comes late.
module synapse_loop_sums #(
    parameter int Levels = 1
) (
    input  logic                 clk_i,
    // `value_o` is the value after this step code. `enable_i` takes that step.
    input  logic                 enable_i,
    input  synapse_pkg::step_t   code_i,
    input  logic [31:0]          base_i,
    input  logic [Levels*32-1:0] strides_i,
    output logic [31:0]          value_o
);
  logic [Levels*32-1:0] sums_q;

  always_comb begin
    value_o = code_i == synapse_pkg::StepFirst ? base_i : '0;
    for (int level = 0; level < Levels; level++) begin
      value_o = value_o
          | (32'(code_i) == level + 1 ? sums_q[level*32+:32] + strides_i[level*32+:32] : '0);
    end
  end

  always_ff @(posedge clk_i) begin
    for (int level = 0; level < Levels; level++) begin
      if (enable_i && level < 32'(code_i)) sums_q[level*32+:32] <= value_o;
    end
  end
endmodule
