// A tile's records of one kind, which packets write a part at a time. It holds the bits of each
// from `FirstBit` up to `EndBit`, in every bank of configuration.
module synapse_config_memory #(
    parameter int Record = 0,
    parameter int FirstBit = 0,
    parameter int EndBit = 1,
    parameter int Depth = 1,
    // `bind` writes it too.
    parameter bit Binds = 1'b0
) (
    input  logic                       clk_i,
    input  synapse_pkg::config_write_t config_i,
    input  logic                       read_i,
    input  logic                       bank_i,
    input  logic [7:0]                 index_i,
    output logic [EndBit-1:FirstBit]   record_o
);
  localparam int PartBits = synapse_pkg::PayloadBits;
  localparam int Banks = synapse_pkg::ConfigBanks;

  synapse_pkg::payload_t payload;
  logic [8:0] write_index, read_index;
  logic writes;

  assign payload = config_i.payload;
  assign writes = config_i.is_packet && 32'(config_i.header.record) == Record;
  assign write_index = {config_i.header.index, config_i.bank} >> (2 - Banks);
  assign read_index = {index_i, bank_i} >> (2 - Banks);

  for (genvar part = FirstBit / PartBits; part * PartBits < EndBit; part++) begin : gen_part
    localparam int Low = part * PartBits < FirstBit ? FirstBit : part * PartBits;
    localparam int End = (part + 1) * PartBits < EndBit ? (part + 1) * PartBits : EndBit;
    // Icarus takes a genvar in a port's expression for a wire.
    localparam int Part = part;
    synapse_clearable_memory #(
        .Width(End - Low), .Depth(Depth * Banks), .IndexBits(9), .Banks(Banks)
    ) u_memory (
        .clk_i, .clear_i(config_i.clears),
        .write_i(writes && 32'(config_i.header.part) == Part || Binds && config_i.is_binding),
        .write_index_i(write_index), .write_data_i(payload[Low%PartBits+:End-Low]),
        .read_i, .read_index_i(read_index), .read_data_o(record_o[End-1:Low])
    );
  end

  logic unused_config;
  assign unused_config = ^{config_i, payload};
endmodule
