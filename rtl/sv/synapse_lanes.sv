// The DMA's way to the banks. A beat never meets a bank twice.
//
// With a pipelined scratchpad, a beat takes its banks' ports in the round three cycles later.
module synapse_lanes #(
    parameter int Lanes = synapse_pkg::DmaLanes
) (
    input  logic                                               clk_i,
    input  synapse_pkg::local_beat_t                           beat_i,
    input  logic                                               write_i,
    input  logic [Lanes*32-1:0]                                data_i,
    // The ports that it takes in this round.
    output logic [synapse_pkg::Banks-1:0]                      reads_o, writes_o,
    // At the banks.
    output logic                                               write_o,
    output logic [synapse_pkg::Banks*synapse_pkg::RowBits-1:0] row_o,
    output logic [synapse_pkg::Banks*32-1:0]                   data_o,
    input  logic [synapse_pkg::Banks*32-1:0]                   read_data_i,
    output logic [Lanes*32-1:0]                                read_data_o
);
  localparam int C = synapse_pkg::CellBits;
  localparam int R = synapse_pkg::RowBits;
  localparam int B = synapse_pkg::BankBits;
  localparam int Banks = synapse_pkg::Banks;
  localparam int Depth = synapse_pkg::ScratchpadDepth;

  synapse_pkg::local_beat_t beat;
  synapse_pkg::bank_group_t group;
  logic [Lanes*32-1:0] next_addresses, addresses, data;
  logic [Lanes*C-1:0] next_cells, cells;
  logic [Lanes-1:0] next_used, used, routed;
  logic [Lanes*B-1:0] banks, read_banks;
  logic [Banks-1:0] taken;
  logic writes;

  synapse_stage #(.Width($bits(beat_i)), .Depth(Depth)) u_beat (
      .clk_i, .enable_i(1'b1), .data_i(beat_i), .data_o(beat)
  );
  synapse_stage #(.Width(B + 4 + Lanes * 33), .Depth(Depth)) u_addresses (
      .clk_i, .enable_i(1'b1), .data_i({beat.banks, next_used, next_addresses}),
      .data_o({group, used, addresses})
  );
  synapse_stage #(.Depth(2 * Depth)) u_direction (
      .clk_i, .enable_i(1'b1), .data_i(write_i), .data_o(writes)
  );

  for (genvar lane = 0; lane < Lanes; lane++) begin : gen_lane
    assign next_used[lane] = lane < 32'(beat.words);
    assign next_addresses[lane*32+:32] = beat.address + lane * beat.step;
    synapse_locate u_locate (
        .enable_i(used[lane]), .banks_i(group), .address_i(addresses[lane*32+:32]),
        .cell_o(next_cells[lane*C+:C])
    );
    assign banks[lane*B+:B] = cells[lane*C+R+:B];
    assign read_data_o[lane*32+:32] = read_data_i[32'(read_banks[lane*B+:B])*32+:32];
  end

  always_comb begin
    taken = '0;
    for (int lane = 0; lane < Lanes; lane++) begin
      taken = taken | Banks'(used[lane]) << next_cells[lane*C+R+:B];
    end
  end

  synapse_stage #(.Width(2 * Banks), .Depth(Depth)) u_taken (
      .clk_i, .enable_i(1'b1),
      .data_i(writes ? {Banks'(0), taken} : {taken, Banks'(0)}), .data_o({reads_o, writes_o})
  );
  synapse_stage #(.Width(1 + Lanes * (1 + C)), .Depth(2 * Depth)) u_cells (
      .clk_i, .enable_i(1'b1), .data_i({writes, used, next_cells}),
      .data_o({write_o, routed, cells})
  );
  synapse_stage #(.Width(Lanes * 32), .Depth(4 * Depth)) u_data (
      .clk_i, .enable_i(1'b1), .data_i, .data_o(data)
  );
  synapse_scatter #(.Ports(Lanes), .Width(32)) u_scatter (
      .valid_i(routed), .cell_i(cells), .data_i(data), .row_o, .data_o
  );
  synapse_stage #(.Width(Lanes * B), .Depth(2 * Depth)) u_read_banks (
      .clk_i, .enable_i(1'b1), .data_i(banks), .data_o(read_banks)
  );
endmodule
