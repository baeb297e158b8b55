// Whether a stream's iteration lies inside one of its ranges.
module synapse_stream_range (
    input  logic                       clk_i,
    input  logic                       step_i,
    input  logic                       advances_i,
    input  synapse_pkg::step_t         code_i,
    input  synapse_pkg::context_t      context_i,
    input  synapse_pkg::parameters_t   parameters_i,
    input  synapse_pkg::stream_range_t range_i,
    output logic                       holds_o
);
  logic [31:0] value;

  synapse_stream_function u_value (
      .clk_i, .step_i, .advances_i, .code_i, .context_i, .parameters_i, .function_i(range_i.value),
      .value_o(value)
  );

  assign holds_o = advances_i && value <= range_i.last;
endmodule
