// A read gives what all earlier writes and integer sums left in its row, as if each had reached the
// RAM at once. The proof covers the low `Bits` bits.
module prove_ram_bank #(
    parameter int Bits = 2
) (
    input logic        clk,
    input logic [1:0]  read_row, write_row,
    input logic [31:0] data,
    input logic [3:0]  strobes,
    input logic        adds
);
  // Row 1 is followed, from its first plain write. Rows 2 and 3 lie past the end.
  logic known = 1'b0;
  logic [1:0] checks = '0;
  logic [Bits-1:0] followed;
  logic [2*Bits-1:0] wanted;
  logic [31:0] read_data;

  synapse_ram_bank #(.Rows(2)) u_bank (
      .clk_i(clk), .read_row_i(synapse_pkg::RowBits'(read_row)), .read_data_o(read_data),
      .write_row_i(synapse_pkg::RowBits'(write_row)), .write_data_i(data), .strobes_i(strobes),
      .adds_i(adds), .is_float_i(1'b0)
  );

  always_ff @(posedge clk) begin
    if (write_row == 2'd1 && strobes[0]) begin
      followed <= (adds ? followed : '0) + data[Bits-1:0];
      if (!adds) known <= 1'b1;
    end
    checks <= {checks[0], read_row == 2'd1 && known || read_row[1]};
    wanted <= {wanted[0+:Bits], read_row[1] ? Bits'(0) : followed};
  end

  always_comb begin
    assume (!adds || read_row == write_row);
    if (checks[1]) assert (read_data[Bits-1:0] == wanted[Bits+:Bits]);
  end
endmodule
