// Whether a stream's iteration lies inside one of its ranges.
module synapse_stream_range (
    input  logic                        clk_i,
    input  logic                        step_i,
    input  logic                        reads_i,
    input  synapse_pkg::step_t          read_code_i,
    input  synapse_pkg::parameters_t    parameters_i,
    input  synapse_pkg::stream_range_t  range_i,
    // Of the same step, `StrideDepth` steps later.
    input  logic                        sums_i,
    input  synapse_pkg::step_t          sum_code_i,
    input  synapse_pkg::context_t       context_i,
    output logic                        holds_o
);
  logic [31:0] value, last;

  synapse_stream_function u_value (
      .clk_i, .step_i, .reads_i, .read_code_i, .parameters_i, .function_i(range_i.value), .sums_i,
      .sum_code_i, .context_i, .value_o(value)
  );
  synapse_stage #(.Width(32), .Depth(synapse_pkg::StrideDepth)) u_last (
      .clk_i, .enable_i(step_i), .data_i(range_i.last), .data_o(last)
  );

  assign holds_o = sums_i && value <= last;
endmodule
