// A port is granted exactly when it asks for a bank that is neither reserved nor asked for by an
// earlier port. So no bank is granted twice, and none that is wanted and free stays idle.
module prove_arbiter #(
    parameter int Ports = 6
) (
    input logic [Ports-1:0]                       request,
    input logic [Ports*synapse_pkg::CellBits-1:0] cells,
    input logic [synapse_pkg::Banks-1:0]          reserved
);
  localparam int C = synapse_pkg::CellBits;
  localparam int R = synapse_pkg::RowBits;
  localparam int B = synapse_pkg::BankBits;

  logic [Ports-1:0] grant, deserves;

  synapse_arbiter #(.Ports(Ports)) u_arbiter (
      .request_i(request), .cell_i(cells), .reserved_i(reserved), .grant_o(grant)
  );

  always_comb begin
    for (int port = 0; port < Ports; port++) begin
      assume (cells[port*C+R+:B] < synapse_pkg::Banks);
      deserves[port] = request[port] && !reserved[cells[port*C+R+:B]];
      for (int earlier = 0; earlier < port; earlier++) begin
        if (request[earlier] && cells[earlier*C+R+:B] == cells[port*C+R+:B]) deserves[port] = 1'b0;
      end
    end
    assert (grant == deserves);
  end
endmodule
