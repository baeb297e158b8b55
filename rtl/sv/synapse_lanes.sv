// The DMA's way to the banks. A beat never meets a bank twice.
//
// With a pipelined scratchpad, a beat takes its banks' ports in the round three cycles later.
module synapse_lanes #(
    parameter int Lanes = synapse_pkg::BankLanes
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
    output logic [synapse_pkg::Banks*4-1:0]                    strobes_o,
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
  synapse_pkg::packing_t packing;
  logic [Lanes*4-1:0] next_strobes, strobes;
  logic [Lanes*3-1:0] low_strobes, read_strobes;
  logic [Lanes*36-1:0] from_lanes;
  logic [Banks*36-1:0] at_banks;
  logic [Lanes*32-1:0] next_addresses, addresses, data;
  logic [Lanes*C-1:0] next_cells, cells;
  logic [Lanes-1:0] next_used, used, routed;
  logic [Lanes*B-1:0] banks, read_banks;
  logic [Banks-1:0] taken;
  logic writes;

  synapse_stage #(.Width($bits(beat_i)), .Depth(Depth)) u_beat (
      .clk_i, .enable_i(1'b1), .data_i(beat_i), .data_o(beat)
  );
  synapse_stage #(.Width(B + 9 + Lanes * 33), .Depth(Depth)) u_addresses (
      .clk_i, .enable_i(1'b1), .data_i({beat.banks, beat.packing, next_used, next_addresses}),
      .data_o({group, packing, used, addresses})
  );
  synapse_stage #(.Depth(2 * Depth)) u_direction (
      .clk_i, .enable_i(1'b1), .data_i(write_i), .data_o(writes)
  );

  for (genvar lane = 0; lane < Lanes; lane++) begin : gen_lane
    assign next_used[lane] = lane < 32'(beat.words);
    assign next_addresses[lane*32+:32] = beat.address + lane * beat.step;
    synapse_locate u_locate (
        .enable_i(used[lane]), .banks_i(group), .packing_i(packing),
        .address_i(addresses[lane*32+:32]), .cell_o(next_cells[lane*C+:C]),
        .strobes_o(next_strobes[lane*4+:4])
    );
    assign banks[lane*B+:B] = cells[lane*C+R+:B];
    assign low_strobes[lane*3+:3] = strobes[lane*4+:3];
    assign from_lanes[lane*36+:36] = {strobes[lane*4+:4], data[lane*32+:32]};
    logic [31:0] word;
    assign word = read_data_i[32'(read_banks[lane*B+:B])*32+:32];
    synapse_pick u_pick (
        .word_i(word), .strobes_i(synapse_pkg::Packed ? read_strobes[lane*3+:3] : 3'b111),
        .element_o(read_data_o[lane*32+:32])
    );
  end

  for (genvar bank = 0; bank < Banks; bank++) begin : gen_bank
    assign {strobes_o[bank*4+:4], data_o[bank*32+:32]} = at_banks[bank*36+:36];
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
  synapse_stage #(.Width(1 + Lanes * (5 + C)), .Depth(2 * Depth)) u_cells (
      .clk_i, .enable_i(1'b1), .data_i({writes, used, next_cells, next_strobes}),
      .data_o({write_o, routed, cells, strobes})
  );
  synapse_stage #(.Width(Lanes * 32), .Depth(4 * Depth)) u_data (
      .clk_i, .enable_i(1'b1), .data_i, .data_o(data)
  );
  synapse_scatter #(.Ports(Lanes), .Width(36)) u_scatter (
      .valid_i(routed), .cell_i(cells), .data_i(from_lanes), .row_o, .data_o(at_banks)
  );
  synapse_stage #(.Width(Lanes * (B + 3)), .Depth(2 * Depth)) u_read_banks (
      .clk_i, .enable_i(1'b1), .data_i({banks, low_strobes}), .data_o({read_banks, read_strobes})
  );
endmodule
