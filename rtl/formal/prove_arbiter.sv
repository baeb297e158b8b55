// A port is granted exactly when it asks for a bank that no earlier port has taken. So no bank is
// granted twice, and none that is wanted stays idle.
module prove_arbiter #(
    parameter int Ports = 6
) (
    input logic [Ports-1:0]                       request,
    input logic [Ports*synapse_pkg::CellBits-1:0] cells
);
  localparam int C = synapse_pkg::CellBits;
  localparam int R = synapse_pkg::RowBits;
  localparam int B = synapse_pkg::BankBits;

  logic [Ports-1:0] grant;
  logic [(1 << B)-1:0] taken;

  synapse_arbiter #(.Ports(Ports)) u_arbiter (.request_i(request), .cell_i(cells), .grant_o(grant));

  always_comb begin
    taken = '0;
    for (int port = 0; port < Ports; port++) begin
      assert (grant[port] == (request[port] && !taken[cells[port*C+R+:B]]));
      if (grant[port]) taken[cells[port*C+R+:B]] = 1'b1;
    end
  end
endmodule
