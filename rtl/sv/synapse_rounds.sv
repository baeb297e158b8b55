// Serves a step's requests in rounds. `stall_o` says that a further round follows this one.
//
// A request that is held back keeps its place at its bank, so those behind it wait too.
module synapse_rounds #(
    parameter int Loads = synapse_pkg::Loads,
    parameter int Stores = synapse_pkg::Stores
) (
    input  logic                                    clk_i,
    input  logic                                    busy_i,
    input  logic [Loads-1:0]                        load_valid_i,
    input  logic [Loads*synapse_pkg::CellBits-1:0]  load_cell_i,
    input  logic [Loads-1:0]                        load_held_i,
    input  logic [Stores-1:0]                       store_valid_i,
    // The store takes its bank's read port too.
    input  logic [Stores-1:0]                       store_reads_i,
    input  logic [Stores*synapse_pkg::CellBits-1:0] store_cell_i,
    input  logic [Stores-1:0]                       store_held_i,
    output logic [Loads-1:0]                        load_grant_o,
    output logic [Stores-1:0]                       store_grant_o,
    output logic                                    stall_o
);
  logic [Loads-1:0] load_served_q, load_waits, load_first;
  logic [Stores-1:0] store_served_q, store_waits, store_first, unused_readers;

  assign load_waits = busy_i ? load_valid_i & ~load_served_q : '0;
  assign store_waits = busy_i ? store_valid_i & ~store_served_q : '0;
  assign load_grant_o = load_first & ~load_held_i;
  assign store_grant_o = store_first & ~store_held_i;
  assign stall_o = {load_waits & ~load_grant_o, store_waits & ~store_grant_o} != '0;

  synapse_arbiter #(.Ports(Stores)) u_writes (
      .request_i(store_waits), .cell_i(store_cell_i), .grant_o(store_first)
  );
  synapse_arbiter #(.Ports(Stores + Loads)) u_reads (
      .request_i({load_waits, store_first & store_reads_i}), .cell_i({load_cell_i, store_cell_i}),
      .grant_o({load_first, unused_readers})
  );

  always_ff @(posedge clk_i) begin
    load_served_q  <= stall_o ? load_served_q | load_grant_o : '0;
    store_served_q <= stall_o ? store_served_q | store_grant_o : '0;
  end

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (busy_i) begin
      GrantsOnlyWaitingLoads : assert ((load_grant_o & ~load_waits) == '0);
      GrantsOnlyWaitingStores : assert ((store_grant_o & ~store_waits) == '0);
      EveryRoundHasAFirst : assert (!stall_o || load_first != '0 || store_first != '0);
    end
  end
`endif
endmodule
