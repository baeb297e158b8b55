// The bank, row and bytes of an address in a group of interleaved banks.
module synapse_locate (
    input  logic                     enable_i,
    input  synapse_pkg::bank_group_t banks_i,
    input  synapse_pkg::packing_t    packing_i,
    input  logic [31:0]              address_i,
    output synapse_pkg::cell_t       cell_o,
    output logic [3:0]               strobes_o
);
  localparam int BankBits = synapse_pkg::BankBits;
  localparam int RowBits = synapse_pkg::RowBits;
  localparam int Log2Banks = $clog2(synapse_pkg::Banks);

  logic [3:0] log2_size, row_shift;
  logic [1:0] log2_parts, part;
  logic [31:0] row;

  assign log2_parts = synapse_pkg::Packed ? packing_i.log2_parts : '0;

  always_comb begin
    {log2_size, row_shift, part, row} = '0;
    cell_o = '0;
    strobes_o = '1;
    if (enable_i) begin
      log2_size = banks_i.log2_size > 4'(Log2Banks) ? 4'(Log2Banks) : banks_i.log2_size;
      row_shift = log2_size + (packing_i.in_one_part ? '0 : 4'(log2_parts));
      row = address_i >> row_shift;
      part = packing_i.in_one_part ? packing_i.part : 2'(address_i >> log2_size);
      cell_o.bank = (banks_i.first + (BankBits'(address_i) & ~({BankBits{1'b1}} << log2_size)))
          & BankBits'(synapse_pkg::Banks - 1);
      cell_o.row = RowBits'(row < synapse_pkg::BankRows ? row : synapse_pkg::BankRows);
      if (log2_parts[1]) strobes_o = 4'b0001 << part;
      else if (log2_parts[0]) strobes_o = part[0] ? 4'b1100 : 4'b0011;
    end
  end
endmodule
