// A ring of words, of which one side writes several neighbours in a cycle and the other reads
// several. It changes both the width and the alignment. All sizes are powers of two.
module synapse_word_ring #(
    parameter int Width = 32,
    parameter int Words = 4,
    parameter int WriteWords = 1,
    parameter int ReadWords = 1,
    // Each side's position is rounded down to a multiple of this.
    parameter int WriteAlignment = 1,
    parameter int ReadAlignment = 1
) (
    input  logic                        clk_i,
    input  logic [WriteWords-1:0]       write_i,
    input  logic [$clog2(Words)-1:0]    write_position_i,
    input  logic [WriteWords*Width-1:0] write_data_i,
    input  logic [$clog2(Words)-1:0]    read_position_i,
    output logic [ReadWords*Width-1:0]  read_data_o
);
  localparam int Columns = WriteWords > ReadWords ? WriteWords : ReadWords;
  localparam int ColumnBits = $clog2(Columns);
  localparam int RowBits = $clog2(Words) - ColumnBits;

  logic [ColumnBits-1:0] write_column, read_column;
  logic [RowBits-1:0] write_row, read_row;
  logic [Columns-1:0] writes;
  logic [Columns*Width-1:0] written, read, turned;
  logic unused_columns;

  assign {write_row, write_column} = write_position_i & ~($clog2(Words))'(WriteAlignment - 1);
  assign {read_row, read_column} = read_position_i & ~($clog2(Words))'(ReadAlignment - 1);
  assign read_data_o = turned[ReadWords*Width-1:0];
  assign unused_columns = ^turned;

  always_comb begin
    writes  = Columns'(write_i);
    written = (Columns * Width)'(write_data_i);
    for (int step = 1; step < Columns; step = step * 2) begin
      if ((write_column & ColumnBits'(step)) != '0) begin
        writes  = writes << step | writes >> (Columns - step);
        written = written << Width * step | written >> Width * (Columns - step);
      end
    end
  end

  always_comb begin
    turned = read;
    for (int step = Columns / 2; step > 0; step = step / 2) begin
      if ((read_column & ColumnBits'(step)) != '0) begin
        turned = turned >> Width * step | turned << Width * (Columns - step);
      end
    end
  end

  // The columns before a side's first one hold words of its next row.
  for (genvar column = 0; column < Columns; column++) begin : gen_column
    logic [Width-1:0] words_q[1 << RowBits];
    logic [RowBits-1:0] own_write_row, own_read_row;
    assign own_write_row = write_row + RowBits'(column < 32'(write_column));
    assign own_read_row = read_row + RowBits'(column < 32'(read_column));
    assign read[column*Width+:Width] = words_q[own_read_row];
    always_ff @(posedge clk_i) begin
      if (writes[column]) words_q[own_write_row] <= written[column*Width+:Width];
    end
  end
endmodule
