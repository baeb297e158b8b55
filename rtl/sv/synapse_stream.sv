// The descriptors and the address generator of one port of a memory tile.
//
// A step passes the control path's registers in turn: its context is read, then its step code, then
// the strides for that code, and then the sums and the ranges are worked out.
module synapse_stream #(
    parameter int Port = 0
) (
    input  logic                                 clk_i,
    input  synapse_pkg::config_write_t           config_i,
    input  logic                                 busy_i,
    input  logic                                 step_i,
    input  synapse_pkg::cue_t                    cue_i,
    // That of the step `ContextDepth` steps behind the cue.
    input  synapse_pkg::history_t                history_i,
    input  synapse_pkg::parameters_t             parameters_i,
    // Of the step that the tile runs. No range holds unless the stream advances in it.
    input  logic [31:0]                          index_i,
    output logic [synapse_pkg::StreamRanges-1:0] holds_o,
    output logic [1:0]                           mode_o,
    output logic                                 predicated_o,
    // Of the step before.
    output logic [31:0]                          address_o,
    output synapse_pkg::element_t                element_o,
    output synapse_pkg::cell_t                   cell_o,
    output logic [3:0]                           strobes_o
);
  localparam int StepBits = synapse_pkg::StepBits;
  localparam int Ranges = synapse_pkg::StreamRanges;
  localparam int RangeBits = synapse_pkg::StreamRangeBits;
  localparam int ContextBits = synapse_pkg::ContextBits;
  localparam int ControlAt =
      synapse_pkg::ControlWordStreamsAt + Port * synapse_pkg::PortControlBits;
  localparam int StageAt = synapse_pkg::StreamDescriptorStageAt;
  localparam int GroupBits = synapse_pkg::BankBits + 4;

  synapse_pkg::stream_descriptor_t descriptor;
  synapse_pkg::bank_group_t banks, banks_q;
  synapse_pkg::element_t element;
  synapse_pkg::context_t chosen_context, read_context, sum_context;
  synapse_pkg::step_t chosen_code, read_code, sum_code;
  logic [ContextBits:0] control;
  logic [synapse_pkg::StageBits-1:0] stage;
  logic [Ranges*RangeBits-1:0] ranges;
  logic [Ranges-1:0] holds;
  logic [31:0] next_address, affine_address, affine_q, index_q;
  logic enabled, chosen_bank, read_bank, reads, sums, advanced_q, moves_words;

  // The control word's `enable` and `context`, from a copy of their own.
  synapse_config_memory #(
      .FirstBit(ControlAt), .EndBit(ControlAt + 1 + ContextBits), .Depth(synapse_pkg::ControlWords)
  ) u_controls (
      .clk_i, .config_i, .read_i(cue_i.valid), .bank_i(cue_i.config_bank), .index_i(8'(cue_i.slot)),
      .record_o(control)
  );
  synapse_clearable_stage #(.Width(2 + ContextBits), .Depth(synapse_pkg::ContextDepth)) u_context (
      .clk_i, .clear_i(!busy_i), .enable_i(step_i), .data_i({cue_i.config_bank, control}),
      .data_o({chosen_bank, chosen_context, enabled})
  );

  synapse_config_memory #(
      .Record(1 + Port), .FirstBit(StageAt), .EndBit(StageAt + synapse_pkg::StageBits),
      .Depth(synapse_pkg::Contexts)
  ) u_stages (
      .clk_i, .config_i, .read_i(enabled), .bank_i(chosen_bank), .index_i(8'(chosen_context)),
      .record_o(stage)
  );
  assign chosen_code = history_i[32'(stage)*StepBits+:StepBits];
  synapse_clearable_stage #(
      .Width(2 + ContextBits + StepBits), .Depth(synapse_pkg::CodeDepth)
  ) u_code (
      .clk_i, .clear_i(!busy_i), .enable_i(step_i),
      .data_i({enabled && 32'(chosen_context) < synapse_pkg::Contexts
               && chosen_code != synapse_pkg::StepIdle && chosen_code != synapse_pkg::StepEnd,
               chosen_bank, chosen_context, chosen_code}),
      .data_o({reads, read_bank, read_context, read_code})
  );

  synapse_config_memory #(
      .Record(1 + Port), .EndBit(synapse_pkg::StreamDescriptorBits), .Depth(synapse_pkg::Contexts)
  ) u_descriptors (
      .clk_i, .config_i, .read_i(reads), .bank_i(read_bank), .index_i(8'(read_context)),
      .record_o(descriptor)
  );
  assign ranges = descriptor.ranges;
  synapse_clearable_stage #(
      .Width(1 + ContextBits + StepBits), .Depth(synapse_pkg::StrideDepth)
  ) u_turn (
      .clk_i, .clear_i(!busy_i), .enable_i(step_i), .data_i({reads, read_context, read_code}),
      .data_o({sums, sum_context, sum_code})
  );

  synapse_stream_function u_address (
      .clk_i, .step_i, .reads_i(reads), .read_code_i(read_code), .parameters_i,
      .function_i(descriptor.address), .sums_i(sums), .sum_code_i(sum_code),
      .context_i(sum_context), .value_o(next_address)
  );
  for (genvar i = 0; i < Ranges; i++) begin : gen_range
    synapse_stream_range u_range (
        .clk_i, .step_i, .reads_i(reads), .read_code_i(read_code), .parameters_i,
        .range_i(ranges[i*RangeBits+:RangeBits]), .sums_i(sums), .sum_code_i(sum_code),
        .context_i(sum_context), .holds_o(holds[i])
    );
  end

  synapse_clearable_stage #(.Width(Ranges), .Depth(synapse_pkg::WordDepth)) u_holds (
      .clk_i, .clear_i(!busy_i), .enable_i(step_i), .data_i(holds), .data_o(holds_o)
  );
  synapse_stage #(.Width(32), .Depth(synapse_pkg::WordDepth)) u_affine (
      .clk_i, .enable_i(step_i), .data_i(next_address), .data_o(affine_address)
  );
  synapse_stage #(
      .Width(6 + GroupBits), .Depth(synapse_pkg::StrideDepth + synapse_pkg::WordDepth)
  ) u_access (
      .clk_i, .enable_i(step_i),
      .data_i({descriptor.mode, descriptor.predicated, descriptor.banks, descriptor.element}),
      .data_o({mode_o, predicated_o, banks, element})
  );

  assign moves_words = !synapse_pkg::Packed
      || synapse_pkg::FloatSums && Port == synapse_pkg::LoadPorts
      && mode_o == synapse_pkg::ModeAddFloat;

  always_ff @(posedge clk_i) begin
    if (step_i) {advanced_q, banks_q, element_o, affine_q, index_q} <=
        {holds_o[0], banks, moves_words ? 3'd0 : element, affine_address, index_i};
  end

  // The index may be this step's result, which leaves no time to add it.
  assign address_o = affine_q + index_q;

  synapse_locate u_locate (
      .enable_i(advanced_q), .banks_i(banks_q),
      .packing_i({3'd0, element_o[2:1] == 2'b01, element_o[2]}), .address_i(address_o), .cell_o,
      .strobes_o
  );

  logic unused_fields;
  assign unused_fields = ^{descriptor.stage, cue_i.ends_wave};
endmodule
