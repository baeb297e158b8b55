// The bank and row of an address in a group of interleaved banks.
module synapse_locate (
    input  logic                     enable_i,
    input  synapse_pkg::bank_group_t banks_i,
    input  logic [31:0]              address_i,
    output synapse_pkg::cell_t       cell_o
);
  localparam int BankBits = synapse_pkg::BankBits;
  localparam int RowBits = synapse_pkg::RowBits;
  localparam int Log2Banks = $clog2(synapse_pkg::Banks);

  logic [3:0] log2_size;
  logic [31:0] row;

  always_comb begin
    log2_size = '0;
    row = '0;
    cell_o = '0;
    if (enable_i) begin
      log2_size = banks_i.log2_size > 4'(Log2Banks) ? 4'(Log2Banks) : banks_i.log2_size;
      row = address_i >> log2_size;
      cell_o.bank = (banks_i.first + BankBits'(address_i - (row << log2_size)))
          & BankBits'(synapse_pkg::Banks - 1);
      cell_o.row = RowBits'(row < synapse_pkg::BankRows ? row : synapse_pkg::BankRows);
    end
  end
endmodule
