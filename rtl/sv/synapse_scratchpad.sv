// The banks, and the paths to them from the array's ports and from the DMA's lanes.
//
// A load's data is valid when the tiles make the step `AnswerSteps` after its own.
module synapse_scratchpad #(
    parameter int Loads = synapse_pkg::Loads,
    parameter int Stores = synapse_pkg::Stores,
    parameter int Lanes = synapse_pkg::BankLanes
) (
    input  logic                                     clk_i,
    input  logic                                     busy_i,
    output logic                                     will_step_o,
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
  localparam int Depth = synapse_pkg::ScratchpadDepth;
  // A write: its strobes, whether it adds, whether as f32, and its word.
  localparam int U = 38;
  localparam int StoreWidth = Stores * (S + C + 32);

  // The requests in their rounds, and then on their way to the banks.
  logic [Loads-1:0] load_valid, load_held, load_grant, loading, answered;
  logic [Stores-1:0] store_valid, store_held, store_grant, storing;
  logic [Loads*C-1:0] load_cell, loading_cell;
  logic [Stores*C-1:0] store_cell, storing_cell;
  logic [Stores*S-1:0] store_kind, storing_kind;
  logic [Stores*32-1:0] store_data, storing_data;
  logic [Stores-1:0] store_reads, store_floats, storing_reads, storing_writes;
  logic [Stores*U-1:0] updates;
  logic [Loads*B-1:0] loading_bank, answered_bank;
  logic [Loads*32-1:0] held_q;
  logic stall, step;

  logic [Banks*R-1:0] read_row, write_row, dma_row;
  logic [Banks*U-1:0] update;
  logic [Banks*4-1:0] dma_strobes;
  logic [Banks*32-1:0] read_data, from_dma, to_dma;
  logic [Banks-1:0] dma_reads, dma_writes, unused_data;
  logic dma_write;

  for (genvar port = 0; port < Stores; port++) begin : gen_store
    // Yosys 0.23 cannot name a struct's members here, so these are in the order of `store_t`.
    logic adds, is_float, unused_adds, unused_writes;
    logic [3:0] strobes, unused_strobes;
    logic [31:0] data;
    assign {unused_strobes, store_reads[port], unused_adds, store_floats[port], unused_writes} =
        store_kind[port*S+:S];
    assign {strobes, storing_reads[port], adds, is_float, storing_writes[port]} =
        storing_kind[port*S+:S];
    assign updates[port*U+:U] = {strobes, adds, is_float, data};
    if (Depth > 0) begin : gen_bank_adds
      assign data = storing_data[port*32+:32];
    end else begin : gen_port_adds
      synapse_accumulator u_accumulator (
          .enable_i(storing[port]), .store_i(storing_kind[port*S+:S]),
          .cell_i(read_data[32'(storing_cell[port*C+R+:B])*32+:32]),
          .data_i(storing_data[port*32+:32]), .data_o(data)
      );
    end
  end

  if (Depth > 0) begin : gen_shared_ports
    synapse_skid #(.Valids(Loads + Stores), .Width(Loads * C + StoreWidth)) u_skid (
        .clk_i, .busy_i, .valid_i({load_valid_i, store_valid_i}),
        .data_i({load_cell_i, store_kind_i, store_cell_i, store_data_i}),
        .valid_o({load_valid, store_valid}),
        .data_o({load_cell, store_kind, store_cell, store_data}), .stall_i(stall), .will_step_o,
        .step_o(step)
    );
    synapse_interlock #(.Loads(Loads), .Stores(Stores)) u_interlock (
        .clk_i, .dma_reads_i(dma_reads), .dma_writes_i(dma_writes), .load_cell_i(load_cell),
        .store_reads_i(store_reads), .store_cell_i(store_cell),
        .float_sums_i(store_grant & store_floats), .load_held_o(load_held),
        .store_held_o(store_held)
    );
    logic unused_direction;
    assign unused_direction = dma_write;
  end else begin : gen_own_ports
    logic unused_sharing;
    assign unused_sharing = ^{dma_reads, dma_writes, store_floats};
    assign {load_valid, load_cell} = {load_valid_i, load_cell_i};
    assign {store_valid, store_kind} = {store_valid_i, store_kind_i};
    assign {store_cell, store_data} = {store_cell_i, store_data_i};
    assign {load_held, store_held} = '0;
    assign step = !stall;
    assign will_step_o = step;
  end

  synapse_rounds #(.Loads(Loads), .Stores(Stores)) u_rounds (
      .clk_i, .busy_i, .load_valid_i(load_valid), .load_cell_i(load_cell), .load_held_i(load_held),
      .store_valid_i(store_valid), .store_reads_i(store_reads), .store_cell_i(store_cell),
      .store_held_i(store_held), .load_grant_o(load_grant), .store_grant_o(store_grant),
      .stall_o(stall)
  );
  synapse_stage #(.Width(Loads * (1 + C) + Stores + StoreWidth), .Depth(Depth)) u_served (
      .clk_i, .enable_i(1'b1),
      .data_i({load_grant, load_cell, store_grant, store_kind, store_cell, store_data}),
      .data_o({loading, loading_cell, storing, storing_kind, storing_cell, storing_data})
  );

  synapse_scatter #(.Ports(Loads + Stores)) u_reads (
      .valid_i({loading, storing & storing_reads}), .cell_i({loading_cell, storing_cell}),
      .data_i({(Loads + Stores){1'b0}}), .row_o(read_row), .data_o(unused_data)
  );
  synapse_scatter #(.Ports(Stores), .Width(U)) u_writes (
      .valid_i(storing & storing_writes), .cell_i(storing_cell), .data_i(updates),
      .row_o(write_row), .data_o(update)
  );
  synapse_lanes #(.Lanes(Lanes)) u_lanes (
      .clk_i, .beat_i, .write_i(beat_write_i), .data_i(beat_data_i), .reads_o(dma_reads),
      .writes_o(dma_writes), .write_o(dma_write), .row_o(dma_row), .data_o(from_dma),
      .strobes_o(dma_strobes), .read_data_i(to_dma), .read_data_o(beat_data_o)
  );

  for (genvar bank = 0; bank < Banks; bank++) begin : gen_bank
    if (Depth > 0) begin : gen_ram
      logic reads, writes;
      always_ff @(posedge clk_i) {reads, writes} <= {dma_reads[bank], dma_writes[bank]};
      synapse_ram_bank u_bank (
          .clk_i, .read_row_i(reads ? dma_row[bank*R+:R] : read_row[bank*R+:R]),
          .read_data_o(read_data[bank*32+:32]),
          .write_row_i(writes ? dma_row[bank*R+:R] : write_row[bank*R+:R]),
          .write_data_i(writes ? from_dma[bank*32+:32] : update[bank*U+:32]),
          .strobes_i(writes ? dma_strobes[bank*4+:4] : update[bank*U+34+:4]),
          .adds_i(update[bank*U+33]), .is_float_i(update[bank*U+32])
      );
      assign to_dma[bank*32+:32] = read_data[bank*32+:32];
    end else begin : gen_registers
      synapse_bank u_bank (
          .clk_i, .read_row_i(read_row[bank*R+:R]), .read_data_o(read_data[bank*32+:32]),
          .write_row_i(write_row[bank*R+:R]), .write_data_i(update[bank*U+:32]),
          .strobes_i(update[bank*U+34+:4]), .dma_write_i(dma_write),
          .dma_strobes_i(dma_strobes[bank*4+:4]), .dma_row_i(dma_row[bank*R+:R]),
          .dma_data_i(from_dma[bank*32+:32]), .dma_data_o(to_dma[bank*32+:32])
      );
      logic unused_update;
      assign unused_update = ^update[bank*U+32+:2];
    end
  end

  for (genvar port = 0; port < Loads; port++) begin : gen_load
    assign loading_bank[port*B+:B] = loading_cell[port*C+R+:B];
    assign load_data_o[port*32+:32] =
        answered[port] ? read_data[32'(answered_bank[port*B+:B])*32+:32] : held_q[port*32+:32];
  end

  synapse_stage #(.Width(Loads * (1 + B)), .Depth(2 * Depth)) u_answered (
      .clk_i, .enable_i(1'b1), .data_i({loading, loading_bank}),
      .data_o({answered, answered_bank})
  );

  always_ff @(posedge clk_i) begin
    if (!step) held_q <= load_data_o;
  end
endmodule
