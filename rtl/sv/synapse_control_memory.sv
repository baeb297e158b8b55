// A tile's control words. The immediates are kept apart, because `bind` writes them alone.
module synapse_control_memory (
    input  logic                       clk_i,
    input  logic                       selected_i,
    input  synapse_pkg::config_write_t config_i,
    input  logic                       read_i,
    input  synapse_pkg::slot_t         slot_i,
    output synapse_pkg::control_word_t control_o
);
  localparam int Width = synapse_pkg::ControlWordBits;

  logic [31:0] immediate;
  logic [Width-1:32] rest;
  logic is_first_part;

  assign control_o = {rest, immediate};
  assign is_first_part =
      config_i.is_packet && config_i.header.record == '0 && config_i.header.part == '0;

  synapse_clearable_memory #(
      .Width(32), .Depth(synapse_pkg::ControlWords), .IndexBits(8)
  ) u_immediates (
      .clk_i, .clear_i(config_i.is_clear),
      .write_i(selected_i && (is_first_part || config_i.is_binding)),
      .write_index_i(config_i.header.index), .write_data_i(config_i.payload[31:0]),
      .read_i, .read_index_i(8'(slot_i)), .read_data_o(immediate)
  );

  synapse_config_memory #(
      .Record(0), .Width(Width), .FirstBit(32), .Depth(synapse_pkg::ControlWords)
  ) u_rest (
      .clk_i, .selected_i, .config_i, .read_i, .index_i(8'(slot_i)), .record_o(rest)
  );
endmodule
