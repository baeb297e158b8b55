// Takes each port's row and data to its bank. No two ports may name one bank, and a bank that none
// names gets zeros and the row past the end.
module synapse_scatter #(
    parameter int Ports = 1,
    parameter int Width = 1
) (
    input  logic [Ports-1:0]                                   valid_i,
    input  logic [Ports*synapse_pkg::CellBits-1:0]             cell_i,
    input  logic [Ports*Width-1:0]                             data_i,
    output logic [synapse_pkg::Banks*synapse_pkg::RowBits-1:0] row_o,
    output logic [synapse_pkg::Banks*Width-1:0]                data_o
);
  localparam int C = synapse_pkg::CellBits;
  localparam int R = synapse_pkg::RowBits;
  localparam int B = synapse_pkg::BankBits;
  localparam int Banks = synapse_pkg::Banks;
  localparam int PortBits = Ports > 1 ? $clog2(Ports) : 1;

  // For each bit of a port's number, the banks that a port with that bit names. So each bank finds
  // its port with a few wide gates, and with no chain through the ports.
  logic [Banks-1:0] named, mask;
  logic [PortBits*Banks-1:0] numbers;
  logic [PortBits-1:0] number;
  logic [R-1:0] rows[Ports];
  logic [Width-1:0] datas[Ports];

  for (genvar port = 0; port < Ports; port++) begin : gen_port
    assign rows[port]  = cell_i[port*C+:R];
    assign datas[port] = data_i[port*Width+:Width];
  end

  always_comb begin
    {named, mask, numbers} = '0;
    for (int port = 0; port < Ports; port++) begin
      mask  = Banks'(valid_i[port]) << cell_i[port*C+R+:B];
      named = named | mask;
      for (int i = 0; i < PortBits; i++) begin
        if (port[i]) numbers[i*Banks+:Banks] = numbers[i*Banks+:Banks] | mask;
      end
    end
  end

  always_comb begin
    row_o = {Banks{R'(synapse_pkg::BankRows)}};
    {data_o, number} = '0;
    for (int bank = 0; bank < Banks; bank++) begin
      if (named[bank]) begin
        for (int i = 0; i < PortBits; i++) number[i] = numbers[i*Banks+bank];
        row_o[bank*R+:R] = rows[number];
        data_o[bank*Width+:Width] = datas[number];
      end
    end
  end
endmodule
