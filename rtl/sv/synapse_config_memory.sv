// A tile's records of one kind, which packets write a part at a time. It holds bits `FirstBit` and
// up of each.
module synapse_config_memory #(
    parameter int Record = 0,
    parameter int Width = 1,
    parameter int FirstBit = 0,
    parameter int Depth = 1
) (
    input  logic                       clk_i,
    input  logic                       selected_i,
    input  synapse_pkg::config_write_t config_i,
    input  logic                       read_i,
    input  logic [7:0]                 index_i,
    output logic [Width-1:FirstBit]    record_o
);
  localparam int PartBits = synapse_pkg::PayloadBits;

  synapse_pkg::payload_t payload;
  logic writes;

  assign payload = config_i.payload;
  assign writes = selected_i && config_i.is_packet && 32'(config_i.header.record) == Record;

  for (genvar part = 0; part * PartBits < Width; part++) begin : gen_part
    localparam int Low = part == 0 ? FirstBit : part * PartBits;
    localparam int End = (part + 1) * PartBits < Width ? (part + 1) * PartBits : Width;
    synapse_clearable_memory #(.Width(End - Low), .Depth(Depth), .IndexBits(8)) u_memory (
        .clk_i, .clear_i(config_i.is_clear),
        .write_i(writes && 32'(config_i.header.part) == part),
        .write_index_i(config_i.header.index), .write_data_i(payload[Low%PartBits+:End-Low]),
        .read_i, .read_index_i(index_i), .read_data_o(record_o[End-1:Low])
    );
  end

  logic unused_config;
  assign unused_config = ^{config_i, payload};
endmodule
