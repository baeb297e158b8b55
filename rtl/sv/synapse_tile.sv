// One tile: control memory, crossbar, unit, registers and, on a memory tile, the streams.
//
// Everything in it moves in the cycles in which the scratchpad does not stall the array, and all
// that it holds for a launch is emptied between launches. No input reaches an output in one cycle.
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
    input  logic                                                    will_step_i,
    // The streams need to know of a step sooner than the rest of the tile.
    input  synapse_pkg::cue_t                                       cue_i, stream_cue_i,
    input  synapse_pkg::history_t                                   history_i, stream_history_i,
    input  synapse_pkg::parameters_t                                parameters_i,
    input  logic [synapse_pkg::Ports*synapse_pkg::WordBits-1:0]     inputs_i,
    output logic [synapse_pkg::Ports*synapse_pkg::WordBits-1:0]     outputs_o,
    output logic [synapse_pkg::LoadPorts-1:0]                       load_valid_o,
    output logic [synapse_pkg::LoadPorts*synapse_pkg::CellBits-1:0] load_cell_o,
    input  logic [synapse_pkg::LoadPorts*32-1:0]                    load_data_i,
    output logic                                                    store_valid_o,
    output synapse_pkg::store_t                                     store_kind_o,
    output synapse_pkg::cell_t                                      store_cell_o,
    output logic [31:0]                                             store_data_o,
    output logic                                                    exit_o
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
  localparam int Delayed =
      synapse_pkg::Sources > FirstDelayed ? synapse_pkg::Sources - FirstDelayed : 1;
  localparam int MostLate = Ports + MaxFiles + 2 + Streams;
  localparam int Late = HasIndex ? MostLate : MostLate - Streams;
  localparam int Addends = synapse_pkg::LateSteps > 0 ? 2 : 0;

  synapse_pkg::config_write_t own_config;
  synapse_pkg::control_word_t next_control, control;
  synapse_pkg::source_t next_a_source, a_source;
  synapse_pkg::word_t a, b, c, result, quotient, captured, stored, stationary_q, shadow_q;
  synapse_pkg::word_t computed, late_a, late_b;
  logic [Delayed*W-1:0] delayed;
  logic busy, step, unit_busy, unit_step, side_step, divider_step, is_result;
  logic [1:0] unused_busy;
  logic next_ends_wave, next_restart, next_capture, next_swap, capture, swap;
  logic [Ports*W-1:0] outputs_d;
  logic [LoadPorts*W-1:0] loaded;
  logic [MaxFiles*F-1:0] next_file_controls, file_controls;
  logic [MaxFiles*S-1:0] file_sources;
  logic [MaxFiles*W-1:0] file_reads, file_writes;
  logic [Streams*P-1:0] port_controls;
  logic [Streams*S-1:0] index_sources;
  logic [Streams*W-1:0] indices;
  logic [3*S-1:0] next_operand_sources, operand_sources;
  logic [(3+Addends)*S-1:0] early_sources;
  logic [(3+Addends)*W-1:0] early;
  logic [MostLate*S-1:0] late_sources;
  logic [Late*W-1:0] late;
  logic [31:0] late_immediate;

  synapse_pace u_pace (.clk_i, .busy_i, .will_step_i, .busy_o(busy), .step_o(step));
  synapse_pace u_unit_pace (.clk_i, .busy_i, .will_step_i, .busy_o(unit_busy), .step_o(unit_step));
  synapse_pace u_side_pace (
      .clk_i, .busy_i, .will_step_i, .busy_o(unused_busy[0]), .step_o(side_step)
  );
  synapse_pace u_divider_pace (
      .clk_i, .busy_i, .will_step_i, .busy_o(unused_busy[1]), .step_o(divider_step)
  );

  synapse_tile_control u_control (
      .clk_i, .id_i, .config_i, .config_o(own_config), .busy_i(busy), .step_i(step), .cue_i,
      .history_i, .word_o(next_control), .ends_wave_o(next_ends_wave), .restart_o(next_restart),
      .capture_o(next_capture), .swap_o(next_swap)
  );

  assign next_operand_sources = next_control.operands;
  assign next_file_controls = next_control.files;
  assign next_a_source = next_restart ? next_control.initial_ : next_operand_sources[0+:S];

  // Written here, so that synthesis drops the fields that are used before it.
  if (synapse_pkg::WordDepth > 0) begin : gen_word_register
    always_ff @(posedge clk_i) begin
      if (step) {control, a_source, capture, swap} <=
          {next_control, next_a_source, next_capture, next_swap};
    end
  end else begin : gen_word_wire
    assign {control, a_source, capture, swap} =
        {next_control, next_a_source, next_capture, next_swap};
  end

  assign operand_sources = control.operands;
  assign file_controls = control.files;
  assign port_controls = control.streams;
  assign early_sources[0+:3*S] = {operand_sources[S+:2*S], a_source};
  assign {c, b, a} = early[0+:3*W];

  if (Addends > 0) begin : gen_addends
    synapse_stage #(.Width(32 + 2 * S), .Depth(synapse_pkg::LateSteps)) u_sources (
        .clk_i, .enable_i(step),
        .data_i({control.immediate, operand_sources[S+:S], a_source}),
        .data_o({late_immediate, early_sources[3*S+:2*S]})
    );
    assign {late_b, late_a} = early[3*W+:2*W];
  end else begin : gen_no_addends
    assign {late_immediate, late_b, late_a} = {32'd0, b, a};
  end

  synapse_crossbar #(
      .Early(3 + Addends), .Addends(Addends), .Late(Late), .Delayed(Delayed), .HasLoads(HasMemory)
  ) u_crossbar (
      .immediate_i(control.immediate), .addend_immediate_i(late_immediate), .result_i(computed),
      .is_result_i(is_result), .quotient_i(quotient), .stationary_i(stationary_q),
      .shadow_i(shadow_q), .swap_i(swap), .tapped_i(control.tapped), .loaded_i(loaded), .inputs_i,
      .files_i(file_reads), .delayed_i(delayed), .early_codes_i(early_sources), .early_o(early),
      .late_codes_i(late_sources[0+:Late*S]), .late_o(late)
  );

  assign late_sources =
      {index_sources, control.captured, control.stored, file_sources, control.outputs};
  assign {indices, captured, stored, file_writes, outputs_d} = (MostLate * W)'(late);

  synapse_unit #(
      .Opcodes(Opcodes), .LineSteps(LineSteps), .Delayed(Delayed), .Delays(Delays),
      .SourceDelays(SourceDelays)
  ) u_unit (
      .clk_i, .busy_i(unit_busy), .step_i(unit_step), .side_step_i(side_step),
      .divider_step_i(divider_step), .opcode_i(control.opcode), .a_i(a), .b_i(b),
      .c_i(c), .late_a_i(late_a), .late_b_i(late_b), .computed_o(computed), .is_result_o(is_result),
      .quotient_o(quotient), .delayed_o(delayed)
  );

  // For lockstep and waveforms.
  assign result = is_result ? computed : '0;

  always_ff @(posedge clk_i) begin
    if (!busy) begin
      outputs_o <= '0;
      stationary_q <= '0;
      shadow_q <= '0;
    end else if (step) begin
      outputs_o <= outputs_d;
      if (swap) stationary_q <= shadow_q;
      if (capture) shadow_q <= captured;
    end
  end

  for (genvar file = 0; file < MaxFiles; file++) begin : gen_file
    assign file_sources[file*S+:S] = file_controls[file*F+synapse_pkg::FileControlWriteAt+:S];
    if (file < Files) begin : gen_present
      synapse_register_file #(.Depth(FileDepth)) u_file (
          .clk_i, .busy_i(busy), .step_i(step), .ends_wave_i(next_ends_wave),
          .control_i(next_file_controls[file*F+:F]), .write_i(file_writes[file*W+:W]),
          .read_o(file_reads[file*W+:W])
      );
    end else begin : gen_absent
      assign file_reads[file*W+:W] = '0;
    end
  end

  for (genvar port = 0; port < Streams; port++) begin : gen_index
    assign index_sources[port*S+:S] = port_controls[port*P+synapse_pkg::PortControlIndexAt+:S];
  end

  if (HasMemory) begin : gen_memory
    for (genvar port = 0; port < LoadPorts; port++) begin : gen_load
      synapse_load_port #(.Port(port), .Latency(LoadLatency)) u_load (
          .clk_i, .config_i(own_config), .busy_i, .will_step_i, .cue_i(stream_cue_i),
          .history_i(stream_history_i), .parameters_i, .index_i(indices[port*W+:32]),
          .valid_o(load_valid_o[port]), .cell_o(load_cell_o[port*C+:C]),
          .data_i(load_data_i[port*32+:32]), .loaded_o(loaded[port*W+:W])
      );
    end
    synapse_store_port u_store (
        .clk_i, .config_i(own_config), .busy_i, .will_step_i, .cue_i(stream_cue_i),
        .history_i(stream_history_i), .parameters_i, .index_i(indices[LoadPorts*W+:32]),
        .stored_i(stored), .valid_o(store_valid_o), .store_o(store_kind_o), .cell_o(store_cell_o),
        .data_o(store_data_o), .exit_o
    );
  end else begin : gen_no_memory
    logic unused_memory;
    assign unused_memory =
        ^{own_config, stream_cue_i, stream_history_i, parameters_i, load_data_i, stored};
    assign loaded = '0;
    assign {load_valid_o, load_cell_o} = '0;
    assign {store_valid_o, store_kind_o, store_cell_o, store_data_o, exit_o} = '0;
  end

  // An index's predicate means nothing, a tile may lack register files, and some fields are used
  // ahead of their step.
  logic unused_sinks;
  assign unused_sinks = ^{result, indices, late_sources, next_ends_wave, next_file_controls,
                          file_writes, control, file_controls, port_controls,
                          next_operand_sources, operand_sources};
endmodule
