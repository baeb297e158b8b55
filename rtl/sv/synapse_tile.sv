// One tile: control memory, crossbar, unit, registers and, on a memory tile, the streams.
//
// It runs control word `slot_i` in each cycle of `step_i`, and all that it holds for a launch is
// emptied while `busy_i` is low. Every output is a register.
//
// Tiles with equal parameters share their code under Verilator only while nothing in them differs
// by instance. So the id is a port, and no module in a tile has an assertion or calls a function.
module synapse_tile #(
    parameter logic [63:0] Opcodes = '1,
    parameter int Files = 1,
    parameter int FileDepth = 8,
    parameter bit HasMemory = 1'b1,
    parameter bit HasIndex = 1'b1,
    parameter int LoadLatency = 1,
    parameter int LineSteps = 0,
    parameter logic [64*6-1:0] Delays = '0,
    parameter logic [64*6-1:0] SourceDelays = '0
) (
    input  logic                                                    clk_i,
    input  logic [15:0]                                             id_i,
    input  synapse_pkg::config_write_t                              config_i,
    input  logic                                                    busy_i,
    input  logic                                                    step_i,
    input  logic                                                    wave_ends_i,
    input  synapse_pkg::slot_t                                      slot_i,
    input  synapse_pkg::history_t                                   history_i,
    input  synapse_pkg::parameters_t                                parameters_i,
    input  logic [synapse_pkg::Ports*synapse_pkg::WordBits-1:0]     inputs_i,
    output logic [synapse_pkg::Ports*synapse_pkg::WordBits-1:0]     outputs_o,
    output logic [synapse_pkg::LoadPorts-1:0]                       load_valid_o,
    output logic [synapse_pkg::LoadPorts*synapse_pkg::CellBits-1:0] load_cell_o,
    input  logic [synapse_pkg::LoadPorts*32-1:0]                    load_data_i,
    output logic                                                    store_valid_o,
    output synapse_pkg::store_t                                     store_kind_o,
    output synapse_pkg::cell_t                                      store_cell_o,
    output logic [31:0]                                             store_data_o
);
  localparam int W = synapse_pkg::WordBits;
  localparam int S = synapse_pkg::SourceBits;
  localparam int C = synapse_pkg::CellBits;
  localparam int F = synapse_pkg::FileControlBits;
  localparam int P = synapse_pkg::PortControlBits;
  localparam int Ports = synapse_pkg::Ports;
  localparam int MaxFiles = synapse_pkg::Files;
  localparam int LoadPorts = synapse_pkg::LoadPorts;
  localparam int Streams = LoadPorts + 1;
  localparam int FirstDelayed = 32'(synapse_pkg::SourceInput) + Ports + MaxFiles;
  localparam int Delayed = synapse_pkg::Sources > FirstDelayed ? synapse_pkg::Sources - FirstDelayed : 1;

  synapse_pkg::control_word_t control;
  synapse_pkg::word_t a, b, c, result, quotient, captured, stored, stationary_q, shadow_q;
  synapse_pkg::word_t computed, divided;
  logic [Delayed*W-1:0] delayed;
  logic selected, restart, capture, swap;
  logic [Ports*W-1:0] outputs_d;
  logic [LoadPorts*W-1:0] loaded;
  logic [MaxFiles*F-1:0] file_controls;
  logic [MaxFiles*S-1:0] file_sources;
  logic [MaxFiles*W-1:0] file_reads, file_writes;
  logic [Streams*P-1:0] port_controls;
  logic [Streams*S-1:0] index_sources;
  logic [Streams*W-1:0] indices;
  logic [3*S-1:0] operand_sources;

  assign selected = config_i.header.tile == id_i;

  synapse_control_memory u_control (
      .clk_i, .selected_i(selected), .config_i, .read_i(busy_i), .slot_i, .control_o(control)
  );

  synapse_trigger u_restart (.trigger_i(control.restart), .history_i, .fires_o(restart));
  synapse_trigger u_capture (.trigger_i(control.capture), .history_i, .fires_o(capture));
  synapse_trigger u_swap (.trigger_i(control.swap), .history_i, .fires_o(swap));

  assign operand_sources = control.operands;
  assign file_controls = control.files;
  assign port_controls = control.streams;

  synapse_crossbar #(
      .Early(3), .Late(Ports + MaxFiles + Streams + 2), .Delayed(Delayed)
  ) u_crossbar (
      .immediate_i(control.immediate), .result_i(result), .quotient_i(quotient),
      .stationary_i(stationary_q), .shadow_i(shadow_q), .swap_i(swap), .tapped_i(control.tapped),
      .loaded_i(loaded), .inputs_i, .files_i(file_reads), .delayed_i(delayed),
      .early_codes_i({operand_sources[S+:2*S], restart ? control.initial_ : operand_sources[0+:S]}),
      .early_o({c, b, a}),
      .late_codes_i({control.captured, control.stored, index_sources, file_sources, control.outputs}),
      .late_o({captured, stored, indices, file_writes, outputs_d})
  );

  synapse_unit #(.Opcodes(Opcodes)) u_unit (
      .clk_i, .busy_i, .step_i, .opcode_i(control.opcode), .a_i(a), .b_i(b), .c_i(c),
      .result_o(computed), .quotient_o(divided)
  );

  if (LineSteps > 0) begin : gen_line
    synapse_result_line #(
        .Steps(LineSteps), .Sources(Delayed), .Delays(Delays), .SourceDelays(SourceDelays)
    ) u_line (
        .clk_i, .busy_i, .step_i, .opcode_i(control.opcode), .computed_i(computed),
        .divided_i(divided), .result_o(result), .quotient_o(quotient), .delayed_o(delayed)
    );
  end else begin : gen_no_line
    assign result = computed;
    assign quotient = divided;
    assign delayed = '0;
  end

  always_ff @(posedge clk_i) begin
    if (!busy_i) begin
      outputs_o <= '0;
      stationary_q <= '0;
      shadow_q <= '0;
    end else if (step_i) begin
      outputs_o <= outputs_d;
      if (swap) stationary_q <= shadow_q;
      if (capture) shadow_q <= captured;
    end
  end

  for (genvar file = 0; file < MaxFiles; file++) begin : gen_file
    assign file_sources[file*S+:S] = file_controls[file*F+synapse_pkg::FileControlWriteAt+:S];
    if (file < Files) begin : gen_present
      synapse_register_file #(.Depth(FileDepth)) u_file (
          .clk_i, .busy_i, .step_i, .wave_ends_i, .control_i(file_controls[file*F+:F]),
          .write_i(file_writes[file*W+:W]), .read_o(file_reads[file*W+:W])
      );
    end else begin : gen_absent
      assign file_reads[file*W+:W] = '0;
    end
  end

  for (genvar port = 0; port < Streams; port++) begin : gen_index
    assign index_sources[port*S+:S] =
        HasIndex ? port_controls[port*P+synapse_pkg::PortControlIndexAt+:S] : '0;
  end

  if (HasMemory) begin : gen_memory
    for (genvar port = 0; port < LoadPorts; port++) begin : gen_load
      synapse_load_port #(.Port(port), .Latency(LoadLatency)) u_load (
          .clk_i, .selected_i(selected), .config_i, .busy_i, .step_i, .history_i, .parameters_i,
          .control_i(port_controls[port*P+:P]), .index_i(indices[port*W+:32]),
          .valid_o(load_valid_o[port]), .cell_o(load_cell_o[port*C+:C]),
          .data_i(load_data_i[port*32+:32]), .loaded_o(loaded[port*W+:W])
      );
    end
    synapse_store_port u_store (
        .clk_i, .selected_i(selected), .config_i, .busy_i, .step_i, .history_i, .parameters_i,
        .control_i(port_controls[LoadPorts*P+:P]), .index_i(indices[LoadPorts*W+:32]),
        .stored_i(stored), .valid_o(store_valid_o), .store_o(store_kind_o), .cell_o(store_cell_o),
        .data_o(store_data_o)
    );
  end else begin : gen_no_memory
    logic unused_memory;
    assign unused_memory = ^{parameters_i, load_data_i, port_controls, stored};
    assign loaded = '0;
    assign {load_valid_o, load_cell_o} = '0;
    assign {store_valid_o, store_kind_o, store_cell_o, store_data_o} = '0;
  end

  // An index's predicate means nothing, and a tile may lack register files.
  logic unused_sinks;
  assign unused_sinks = ^{indices, wave_ends_i, file_controls, file_writes};
endmodule
