// One function of the loop counters in a stream descriptor: the address, or a range's value.
module synapse_stream_function (
    input  logic                        clk_i,
    input  logic                        step_i,
    input  logic                        advances_i,
    input  synapse_pkg::step_t          code_i,
    input  synapse_pkg::context_t       context_i,
    input  synapse_pkg::parameters_t    parameters_i,
    input  synapse_pkg::loop_function_t function_i,
    output logic [31:0]                 value_o
);
  synapse_loop_sums #(
      .Levels(synapse_pkg::LoopLevels), .Contexts(synapse_pkg::Contexts),
      .ContextBits($bits(context_i))
  ) u_sums (
      .clk_i, .enable_i(advances_i), .advance_i(step_i), .code_i, .context_i,
      .base_i(function_i.base + parameters_i[32'(function_i.parameter_)*32+:32]),
      .strides_i(function_i.strides), .value_o
  );
endmodule
