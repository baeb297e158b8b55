// Takes a tile's share of the configuration, and reads each step's control word ahead of the step.
module synapse_tile_control (
    input  logic                       clk_i,
    input  logic [15:0]                id_i,
    input  synapse_pkg::config_write_t config_i,
    // What is meant for this tile alone.
    output synapse_pkg::config_write_t config_o,
    input  logic                       busy_i,
    input  logic                       step_i,
    input  synapse_pkg::cue_t          cue_i,
    input  synapse_pkg::history_t      history_i,
    // These are `WordDepth` steps early.
    output synapse_pkg::control_word_t word_o,
    output logic                       ends_wave_o,
    output logic                       restart_o, capture_o, swap_o
);
  localparam int Width = synapse_pkg::ControlWordBits;

  synapse_pkg::cue_t cue;
  logic [31:0] immediate;
  logic [Width-1:32] rest;
  logic selected;

  assign selected = config_i.header.tile == id_i;

  // Every memory of the tile decodes these bits. The controller delays the payload to match.
  synapse_stage #(
      .Width(synapse_pkg::ConfigBanks + 19), .Depth(synapse_pkg::LaunchDepth)
  ) u_header (
      .clk_i, .enable_i(1'b1),
      .data_i({config_i.clears, config_i.bank, selected && config_i.is_packet,
               selected && config_i.is_binding, config_i.header.index, config_i.header.record,
               config_i.header.part}),
      .data_o({config_o.clears, config_o.bank, config_o.is_packet, config_o.is_binding,
               config_o.header.index, config_o.header.record, config_o.header.part})
  );
  assign config_o.header.tile = config_i.header.tile;
  assign config_o.payload = config_i.payload;

  synapse_clearable_stage #(
      .Width(synapse_pkg::CueBits), .Depth(synapse_pkg::StrideDepth)
  ) u_cue (.clk_i, .clear_i(!busy_i), .enable_i(step_i), .data_i(cue_i), .data_o(cue));

  synapse_config_memory #(
      .EndBit(32), .Depth(synapse_pkg::ControlWords), .Binds(1'b1)
  ) u_immediates (
      .clk_i, .config_i(config_o), .read_i(cue.valid), .bank_i(cue.config_bank),
      .index_i(8'(cue.slot)), .record_o(immediate)
  );
  synapse_config_memory #(.FirstBit(32), .EndBit(Width), .Depth(synapse_pkg::ControlWords)) u_rest (
      .clk_i, .config_i(config_o), .read_i(cue.valid), .bank_i(cue.config_bank),
      .index_i(8'(cue.slot)), .record_o(rest)
  );

  assign word_o = {rest, immediate};
  assign ends_wave_o = cue.ends_wave;

  synapse_trigger u_restart (.trigger_i(word_o.restart), .history_i, .fires_o(restart_o));
  synapse_trigger u_capture (.trigger_i(word_o.capture), .history_i, .fires_o(capture_o));
  synapse_trigger u_swap (.trigger_i(word_o.swap), .history_i, .fires_o(swap_o));
endmodule
