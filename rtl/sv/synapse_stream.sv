// The descriptors and the address generator of one port of a memory tile.
module synapse_stream #(
    parameter int Port = 0
) (
    input  logic                                 clk_i,
    input  logic                                 selected_i,
    input  synapse_pkg::config_write_t           config_i,
    input  logic                                 step_i,
    input  synapse_pkg::history_t                history_i,
    input  synapse_pkg::parameters_t             parameters_i,
    input  synapse_pkg::port_control_t           control_i,
    input  logic [31:0]                          index_i,
    // No range holds unless the stream advances in this step.
    output logic [synapse_pkg::StreamRanges-1:0] holds_o,
    output logic [31:0]                          address_o,
    output synapse_pkg::cell_t                   cell_o,
    output logic [1:0]                           mode_o,
    output logic                                 predicated_o
);
  localparam int StepBits = synapse_pkg::StepBits;
  localparam int RangeBits = synapse_pkg::StreamRangeBits;

  synapse_pkg::stream_descriptor_t descriptor;
  synapse_pkg::step_t code;
  logic [synapse_pkg::StreamRanges*RangeBits-1:0] ranges;
  logic [31:0] affine_address;
  logic advances;

  synapse_config_memory #(
      .Record(1 + Port), .Width(synapse_pkg::StreamDescriptorBits), .Depth(synapse_pkg::Contexts)
  ) u_descriptors (
      .clk_i, .selected_i, .config_i, .read_i(control_i.enable), .index_i(8'(control_i.context_)),
      .record_o(descriptor)
  );

  assign code = history_i[32'(descriptor.stage)*StepBits+:StepBits];
  assign advances = control_i.enable && 32'(control_i.context_) < synapse_pkg::Contexts
      && code != synapse_pkg::StepIdle && code != synapse_pkg::StepEnd;
  assign ranges = descriptor.ranges;
  assign address_o = affine_address + index_i;
  assign mode_o = descriptor.mode;
  assign predicated_o = descriptor.predicated;

  synapse_stream_function u_address (
      .clk_i, .step_i, .advances_i(advances), .code_i(code), .context_i(control_i.context_),
      .parameters_i, .function_i(descriptor.address), .value_o(affine_address)
  );

  for (genvar i = 0; i < synapse_pkg::StreamRanges; i++) begin : gen_range
    synapse_stream_range u_range (
        .clk_i, .step_i, .advances_i(advances), .code_i(code), .context_i(control_i.context_),
        .parameters_i, .range_i(ranges[i*RangeBits+:RangeBits]), .holds_o(holds_o[i])
    );
  end

  synapse_locate u_locate (
      .enable_i(advances), .banks_i(descriptor.banks), .address_i(address_o), .cell_o
  );

  // The tile's crossbar has turned this source into `index_i`.
  logic unused_index;
  assign unused_index = ^control_i.index;
endmodule
