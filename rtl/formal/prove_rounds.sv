// Each request of a step is served exactly once, and never while it is held back. No port of a bank
// serves two in one round. A step has no more rounds than ports, beside those that hold one back.
module prove_rounds #(
    parameter int Loads = 3,
    parameter int Stores = 2,
    parameter int Ports = Loads + Stores
) (
    input logic                                   clk,
    input logic [Ports-1:0]                       next_valid, held,
    input logic [Stores-1:0]                      next_reads,
    input logic [Ports*synapse_pkg::CellBits-1:0] next_cells
);
  localparam int C = synapse_pkg::CellBits;
  localparam int R = synapse_pkg::RowBits;
  localparam int B = synapse_pkg::BankBits;

  logic busy = 1'b0;
  logic stall;
  logic [Ports-1:0] valid, grant, served;
  logic [Stores-1:0] reads;
  logic [Ports-1:0] reading;
  logic [Ports*C-1:0] cells;
  logic [3:0] rounds;

  synapse_rounds #(.Loads(Loads), .Stores(Stores)) u_rounds (
      .clk_i(clk), .busy_i(busy), .load_valid_i(valid[0+:Loads]), .load_cell_i(cells[0+:Loads*C]),
      .load_held_i(held[0+:Loads]), .store_held_i(held[Loads+:Stores]),
      .store_valid_i(valid[Loads+:Stores]), .store_reads_i(reads),
      .store_cell_i(cells[Loads*C+:Stores*C]), .load_grant_o(grant[0+:Loads]),
      .store_grant_o(grant[Loads+:Stores]), .stall_o(stall)
  );

  assign reading = grant & {reads, {Loads{1'b1}}};

  always_ff @(posedge clk) begin
    busy   <= 1'b1;
    served <= stall ? served | grant : '0;
    rounds <= stall ? rounds + 4'(held == '0) : 4'd1;
    if (!stall) {valid, reads, cells} <= {next_valid, next_reads, next_cells};
  end

  always_comb begin
    for (int port = 0; port < Ports; port++) begin
      assume (cells[port*C+R+:B] < synapse_pkg::Banks);
    end
    if (busy) begin
      assert ((served & grant) == '0);
      assert (stall == ((served | grant) != valid));
      assert ((grant & held) == '0);
      assert (rounds <= Ports);
      for (int port = 0; port < Ports; port++) begin
        for (int other = 0; other < port; other++) begin
          if (cells[port*C+R+:B] == cells[other*C+R+:B]) begin
            assert (!(reading[port] && reading[other]));
            assert (!(other >= Loads && grant[port] && grant[other]));
          end
        end
      end
    end
  end
endmodule
