// One bank: a read and a write for the array, and a port for the DMA. Reads are combinational.
module synapse_bank (
    input  logic              clk_i,
    input  synapse_pkg::row_t read_row_i,
    output logic [31:0]       read_data_o,
    input  synapse_pkg::row_t write_row_i,
    input  logic [31:0]       write_data_i,
    input  logic [3:0]        strobes_i,
    input  logic              dma_write_i,
    input  logic [3:0]        dma_strobes_i,
    input  synapse_pkg::row_t dma_row_i,
    input  logic [31:0]       dma_data_i,
    output logic [31:0]       dma_data_o
);
  localparam int Rows = synapse_pkg::BankRows;
  localparam int Bits = Rows > 1 ? $clog2(Rows) : 1;
  localparam int Parts = synapse_pkg::Packed ? 4 : 1;
  localparam int W = 32 / Parts;

  // A row past the end reads 0 and is not written, which is also how a port is left unused.
  for (genvar part = 0; part < Parts; part++) begin : gen_part
    logic [W-1:0] cells_q[Rows];

    assign read_data_o[part*W+:W] = 32'(read_row_i) < Rows ? cells_q[read_row_i[Bits-1:0]] : '0;
    assign dma_data_o[part*W+:W]  = 32'(dma_row_i) < Rows ? cells_q[dma_row_i[Bits-1:0]] : '0;

    always_ff @(posedge clk_i) begin
      if (dma_write_i && dma_strobes_i[part] && 32'(dma_row_i) < Rows) begin
        cells_q[dma_row_i[Bits-1:0]] <= dma_data_i[part*W+:W];
      end
      if (strobes_i[part] && 32'(write_row_i) < Rows) begin
        cells_q[write_row_i[Bits-1:0]] <= write_data_i[part*W+:W];
      end
    end
  end

  logic unused_strobes;
  assign unused_strobes = ^{strobes_i, dma_strobes_i};
endmodule
