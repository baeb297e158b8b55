// The commands. The boot transfer writes a row of them with each beat.
module synapse_program_memory (
    input  logic                                 clk_i,
    input  logic                                 write_i,
    input  logic [31:0]                          word_address_i,
    input  logic [synapse_pkg::PayloadBits+31:0] row_i,
    input  logic [31:0]                          position_i,
    output synapse_pkg::command_t                command_o
);
  localparam int Bits = synapse_pkg::CommandBits;
  localparam int RowBits = $bits(row_i);
  localparam int PerRow = RowBits / Bits;
  localparam int Rows = synapse_pkg::ProgramCapacity / PerRow;

  logic [RowBits-1:0] rows_q[Rows];
  logic [RowBits-1:0] row;

  assign row = rows_q[position_i[$clog2(PerRow)+:$clog2(Rows)]];
  assign command_o = row[position_i%PerRow*Bits+:Bits];

  always_ff @(posedge clk_i) begin
    if (write_i) rows_q[word_address_i[$clog2(RowBits/32)+:$clog2(Rows)]] <= row_i;
  end

  logic unused_address;
  assign unused_address = ^word_address_i;
endmodule
