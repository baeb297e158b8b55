// A request is held back exactly while the DMA has a port that it needs, or while it would read a
// cell that an f32 sum took in one of the last three rounds.
// The proof covers two rows of two banks.
module prove_interlock (
    input logic                          clk,
    input logic [synapse_pkg::Banks-1:0] dma_reads, dma_writes,
    input synapse_pkg::cell_t            any_load_cell, any_store_cell,
    input logic                          store_reads, float_sum
);
  localparam logic [synapse_pkg::CellBits-1:0] Covered = 1 << synapse_pkg::RowBits | 1;

  // Nothing sets `any_cell`, so it keeps any value that it starts with.
  synapse_pkg::cell_t any_cell, followed, load_cell, store_cell;
  logic [1:0] started = '0, rounds_left = '0;
  logic load_held, store_held, is_adding;

  synapse_interlock #(.Loads(1), .Stores(1)) u_interlock (
      .clk_i(clk), .dma_reads_i(dma_reads), .dma_writes_i(dma_writes), .load_cell_i(load_cell),
      .store_reads_i(store_reads), .store_cell_i(store_cell), .float_sums_i(float_sum),
      .load_held_o(load_held), .store_held_o(store_held)
  );

  assign {followed, load_cell, store_cell} =
      {any_cell, any_load_cell, any_store_cell} & {3{Covered}};
  assign is_adding = rounds_left != '0;

  always_ff @(posedge clk) begin
    any_cell <= any_cell;
    if (started != 2'd3) started <= started + 2'd1;
    rounds_left <= float_sum && store_cell == followed ? 2'd3 : rounds_left - 2'(is_adding);
  end

  always_comb begin
    assume (followed.bank < synapse_pkg::Banks);
    if (started == 2'd3 && load_cell == followed) begin
      assert (load_held == (dma_reads[followed.bank] || is_adding));
    end
    if (started == 2'd3 && store_cell == followed) begin
      assert (store_held == (dma_writes[followed.bank]
                             || store_reads && (dma_reads[followed.bank] || is_adding)));
    end
  end
endmodule
