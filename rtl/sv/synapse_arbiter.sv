// Grants each bank to the first port that asks for it, within one cycle.
module synapse_arbiter #(
    parameter int Ports = 1
) (
    input  logic [Ports-1:0]                       request_i,
    input  logic [Ports*synapse_pkg::CellBits-1:0] cell_i,
    output logic [Ports-1:0]                       grant_o
);
  localparam int C = synapse_pkg::CellBits;
  localparam int R = synapse_pkg::RowBits;
  localparam int B = synapse_pkg::BankBits;

  logic [Ports-1:0] rivals;

  // Comparing every pair takes more gates than passing the taken banks along, and far less time.
  always_comb begin
    {grant_o, rivals} = '0;
    for (int port = 0; port < Ports; port++) begin
      rivals = '0;
      if (request_i[port]) begin
        for (int earlier = 0; earlier < port; earlier++) begin
          rivals[earlier] = cell_i[earlier*C+R+:B] == cell_i[port*C+R+:B];
        end
        grant_o[port] = (rivals & request_i) == '0;
      end
    end
  end
endmodule
