// One function of the loop counters in a stream descriptor: the address, or a range's value.
//
// It follows base + sum of stride * counter with one adder, for each of the port's contexts. Sum n
// is the function's value where the counters inside level n are zero.
module synapse_stream_function (
    input  logic                        clk_i,
    input  logic                        step_i,
    input  logic                        reads_i,
    input  synapse_pkg::step_t          read_code_i,
    input  synapse_pkg::parameters_t    parameters_i,
    input  synapse_pkg::loop_function_t function_i,
    // Of the same step, `StrideDepth` steps later.
    input  logic                        sums_i,
    input  synapse_pkg::step_t          sum_code_i,
    input  synapse_pkg::context_t       context_i,
    output logic [31:0]                 value_o
);
  localparam int Levels = synapse_pkg::LoopLevels;

  logic [Levels*32-1:0] strides, sums;
  logic [31:0] next_addend, addend, sum;

  assign strides = function_i.strides;

  always_comb begin
    next_addend = '0;
    if (reads_i) begin
      for (int level = 0; level < Levels; level++) begin
        next_addend = next_addend | (32'(read_code_i) == level + 1 ? strides[level*32+:32] : '0);
      end
      if (read_code_i == synapse_pkg::StepFirst) begin
        next_addend = function_i.base + parameters_i[32'(function_i.parameter_)*32+:32];
      end
    end
  end

  synapse_stage #(.Width(32), .Depth(synapse_pkg::StrideDepth)) u_addend (
      .clk_i, .enable_i(step_i), .data_i(next_addend), .data_o(addend)
  );

  for (genvar level = 0; level < Levels; level++) begin : gen_level
    logic [31:0] sums_q[synapse_pkg::Contexts];
    assign sums[level*32+:32] = 32'(sum_code_i) == level + 1 ? sums_q[context_i] : '0;
    always_ff @(posedge clk_i) begin
      if (sums_i && step_i && level < 32'(sum_code_i)) sums_q[context_i] <= value_o;
    end
  end

  always_comb begin
    sum = '0;
    for (int level = 0; level < Levels; level++) sum = sum | sums[level*32+:32];
  end

  assign value_o = sum + addend;
endmodule
