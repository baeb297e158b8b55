// The banks, and the paths to them from the array's ports and from the DMA's lanes.
//
// A load's data is valid in the step's last round. A beat never meets a bank twice.
module synapse_scratchpad #(
    parameter int Loads = synapse_pkg::Loads,
    parameter int Stores = synapse_pkg::Stores,
    parameter int Lanes = synapse_pkg::DmaLanes
) (
    input  logic                                     clk_i,
    input  logic                                     busy_i,
    output logic                                     stall_o,
    input  logic [Loads-1:0]                         load_valid_i,
    input  logic [Loads*synapse_pkg::CellBits-1:0]   load_cell_i,
    output logic [Loads*32-1:0]                      load_data_o,
    input  logic [Stores-1:0]                        store_valid_i,
    input  logic [Stores*synapse_pkg::StoreBits-1:0] store_kind_i,
    input  logic [Stores*synapse_pkg::CellBits-1:0]  store_cell_i,
    input  logic [Stores*32-1:0]                     store_data_i,
    input  synapse_pkg::local_beat_t                 beat_i,
    input  logic                                     beat_write_i,
    input  logic [Lanes*32-1:0]                      beat_data_i,
    output logic [Lanes*32-1:0]                      beat_data_o
);
  localparam int C = synapse_pkg::CellBits;
  localparam int R = synapse_pkg::RowBits;
  localparam int B = synapse_pkg::BankBits;
  localparam int S = synapse_pkg::StoreBits;
  localparam int Banks = synapse_pkg::Banks;
  localparam logic [R-1:0] NoRow = R'(synapse_pkg::BankRows);

  logic [Loads-1:0] load_grant;
  logic [Stores-1:0] store_grant, store_reads, store_writes;
  logic [Loads*32-1:0] held_q;
  logic [Stores*32-1:0] sums;
  logic [Lanes*C-1:0] lane_cells;
  logic [R-1:0] read_row[Banks], write_row[Banks], dma_row[Banks];
  logic [31:0] read_data[Banks], write_data[Banks], from_dma[Banks], to_dma[Banks];
  synapse_pkg::store_t kind;

  always_comb begin
    for (int port = 0; port < Stores; port++) begin
      kind = store_kind_i[port*S+:S];
      store_reads[port] = kind.reads;
      store_writes[port] = kind.writes;
    end
  end

  synapse_rounds #(.Loads(Loads), .Stores(Stores)) u_rounds (
      .clk_i, .busy_i, .load_valid_i, .load_cell_i, .store_valid_i, .store_reads_i(store_reads),
      .store_cell_i, .load_grant_o(load_grant), .store_grant_o(store_grant), .stall_o
  );

  always_comb begin
    for (int bank = 0; bank < Banks; bank++) read_row[bank] = NoRow;
    for (int port = 0; port < Loads; port++) begin
      if (load_grant[port]) read_row[load_cell_i[port*C+R+:B]] = load_cell_i[port*C+:R];
    end
    for (int port = 0; port < Stores; port++) begin
      if (store_grant[port] && store_reads[port]) begin
        read_row[store_cell_i[port*C+R+:B]] = store_cell_i[port*C+:R];
      end
    end
  end

  always_comb begin
    load_data_o = held_q;
    for (int port = 0; port < Loads; port++) begin
      if (load_grant[port]) load_data_o[port*32+:32] = read_data[load_cell_i[port*C+R+:B]];
    end
  end

  always_ff @(posedge clk_i) begin
    if (stall_o) held_q <= load_data_o;
  end

  for (genvar port = 0; port < Stores; port++) begin : gen_store
    synapse_accumulator u_accumulator (
        .enable_i(store_grant[port]), .store_i(store_kind_i[port*S+:S]),
        .cell_i(read_data[store_cell_i[port*C+R+:B]]), .data_i(store_data_i[port*32+:32]),
        .data_o(sums[port*32+:32])
    );
  end

  always_comb begin
    for (int bank = 0; bank < Banks; bank++) begin
      write_row[bank]  = NoRow;
      write_data[bank] = '0;
    end
    for (int port = 0; port < Stores; port++) begin
      if (store_grant[port] && store_writes[port]) begin
        write_row[store_cell_i[port*C+R+:B]]  = store_cell_i[port*C+:R];
        write_data[store_cell_i[port*C+R+:B]] = sums[port*32+:32];
      end
    end
  end

  for (genvar lane = 0; lane < Lanes; lane++) begin : gen_lane
    synapse_locate u_locate (
        .enable_i(lane < 32'(beat_i.words)), .banks_i(beat_i.banks),
        .address_i(beat_i.address + lane * beat_i.step), .cell_o(lane_cells[lane*C+:C])
    );
  end

  always_comb begin
    for (int bank = 0; bank < Banks; bank++) dma_row[bank] = NoRow;
    for (int lane = 0; lane < Lanes; lane++) begin
      if (lane < 32'(beat_i.words)) dma_row[lane_cells[lane*C+R+:B]] = lane_cells[lane*C+:R];
    end
  end

  always_comb begin
    for (int bank = 0; bank < Banks; bank++) from_dma[bank] = '0;
    for (int lane = 0; lane < Lanes; lane++) begin
      if (lane < 32'(beat_i.words)) from_dma[lane_cells[lane*C+R+:B]] = beat_data_i[lane*32+:32];
    end
  end

  always_comb begin
    beat_data_o = '0;
    for (int lane = 0; lane < Lanes; lane++) begin
      if (lane < 32'(beat_i.words)) beat_data_o[lane*32+:32] = to_dma[lane_cells[lane*C+R+:B]];
    end
  end

  for (genvar bank = 0; bank < Banks; bank++) begin : gen_bank
    synapse_bank u_bank (
        .clk_i, .read_row_i(read_row[bank]), .read_data_o(read_data[bank]),
        .write_row_i(write_row[bank]), .write_data_i(write_data[bank]),
        .dma_write_i(beat_write_i), .dma_row_i(dma_row[bank]), .dma_data_i(from_dma[bank]),
        .dma_data_o(to_dma[bank])
    );
  end

  logic unused_kind;
  assign unused_kind = kind.adds_int ^ kind.adds_float;
endmodule
