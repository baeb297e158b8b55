// Holds back each request whose port the DMA has in this round, or that would read a cell whose f32
// sum is still in the adder.
module synapse_interlock #(
    parameter int Loads = synapse_pkg::Loads,
    parameter int Stores = synapse_pkg::Stores
) (
    input  logic                                    clk_i,
    input  logic [synapse_pkg::Banks-1:0]           dma_reads_i, dma_writes_i,
    input  logic [Loads*synapse_pkg::CellBits-1:0]  load_cell_i,
    input  logic [Stores-1:0]                       store_reads_i,
    input  logic [Stores*synapse_pkg::CellBits-1:0] store_cell_i,
    // The stores in the mode `add_float` that this round serves.
    input  logic [Stores-1:0]                       float_sums_i,
    output logic [Loads-1:0]                        load_held_o,
    output logic [Stores-1:0]                       store_held_o
);
  localparam int C = synapse_pkg::CellBits;
  localparam int R = synapse_pkg::RowBits;
  localparam int B = synapse_pkg::BankBits;
  localparam int Ports = Stores + Loads;
  // A sum's cell cannot be read in the three rounds after its own.
  localparam int Sums = 3 * Stores;

  logic [Sums-1:0] adding_q, same;
  logic [Sums*C-1:0] adding_cell_q;
  logic [Ports*C-1:0] cells;
  logic [Ports-1:0] cannot_read;

  assign cells = {load_cell_i, store_cell_i};

  always_ff @(posedge clk_i) begin
    adding_q <= {adding_q[0+:Sums-Stores], float_sums_i};
    adding_cell_q <= {adding_cell_q[0+:(Sums-Stores)*C], store_cell_i};
  end

  always_comb begin
    for (int port = 0; port < Ports; port++) begin
      same = '0;
      if (adding_q != '0) begin
        for (int sum = 0; sum < Sums; sum++) begin
          same[sum] = adding_cell_q[sum*C+:C] == cells[port*C+:C];
        end
      end
      cannot_read[port] = dma_reads_i[cells[port*C+R+:B]] || (same & adding_q) != '0;
    end
    for (int port = 0; port < Stores; port++) begin
      store_held_o[port] =
          dma_writes_i[cells[port*C+R+:B]] || store_reads_i[port] && cannot_read[port];
    end
  end

  assign load_held_o = cannot_read[Stores+:Loads];
endmodule
