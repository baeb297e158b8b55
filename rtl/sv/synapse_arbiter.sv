// Grants each bank that is not reserved to the first port that asks for it, within one cycle.
module synapse_arbiter #(
    parameter int Ports = 1
) (
    input  logic [Ports-1:0]                       request_i,
    input  logic [Ports*synapse_pkg::CellBits-1:0] cell_i,
    input  logic [synapse_pkg::Banks-1:0]          reserved_i,
    output logic [Ports-1:0]                       grant_o
);
  localparam int C = synapse_pkg::CellBits;

  logic [synapse_pkg::Banks-1:0] taken;
  synapse_pkg::cell_t wanted;

  always_comb begin
    taken = reserved_i;
    grant_o = '0;
    wanted = '0;
    for (int port = 0; port < Ports; port++) begin
      if (request_i[port]) begin
        wanted = cell_i[port*C+:C];
        grant_o[port] = !taken[wanted.bank];
        taken[wanted.bank] = 1'b1;
      end
    end
  end

  logic unused_row;
  assign unused_row = ^wanted.row;
endmodule
