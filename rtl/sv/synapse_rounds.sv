// Serves a step's requests in rounds. `stall_o` says that a further round follows this one.
module synapse_rounds #(
    parameter int Loads = synapse_pkg::Loads,
    parameter int Stores = synapse_pkg::Stores
) (
    input  logic                                    clk_i,
    input  logic                                    busy_i,
    input  logic [Loads-1:0]                        load_valid_i,
    input  logic [Loads*synapse_pkg::CellBits-1:0]  load_cell_i,
    input  logic [Stores-1:0]                       store_valid_i,
    // The store takes its bank's read port too.
    input  logic [Stores-1:0]                       store_reads_i,
    input  logic [Stores*synapse_pkg::CellBits-1:0] store_cell_i,
    output logic [Loads-1:0]                        load_grant_o,
    output logic [Stores-1:0]                       store_grant_o,
    output logic                                    stall_o
);
  localparam int C = synapse_pkg::CellBits;

  logic [Loads-1:0] load_served_q, load_waits;
  logic [Stores-1:0] store_served_q, store_waits;
  logic [synapse_pkg::Banks-1:0] read_by_store;

  assign load_waits = busy_i ? load_valid_i & ~load_served_q : '0;
  assign store_waits = busy_i ? store_valid_i & ~store_served_q : '0;
  assign stall_o = load_waits != load_grant_o || store_waits != store_grant_o;

  synapse_arbiter #(.Ports(Stores)) u_stores (
      .request_i(store_waits), .cell_i(store_cell_i), .reserved_i({synapse_pkg::Banks{1'b0}}),
      .grant_o(store_grant_o)
  );

  always_comb begin
    read_by_store = '0;
    for (int port = 0; port < Stores; port++) begin
      if (store_grant_o[port] && store_reads_i[port]) begin
        read_by_store[store_cell_i[port*C+synapse_pkg::RowBits+:synapse_pkg::BankBits]] = 1'b1;
      end
    end
  end

  synapse_arbiter #(.Ports(Loads)) u_loads (
      .request_i(load_waits), .cell_i(load_cell_i), .reserved_i(read_by_store),
      .grant_o(load_grant_o)
  );

  always_ff @(posedge clk_i) begin
    load_served_q  <= stall_o ? load_served_q | load_grant_o : '0;
    store_served_q <= stall_o ? store_served_q | store_grant_o : '0;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    GrantsOnlyWaitingLoads : assert ((load_grant_o & ~load_waits) == '0);
    GrantsOnlyWaitingStores : assert ((store_grant_o & ~store_waits) == '0);
    EveryRoundServesSomething : assert (!stall_o || load_grant_o != '0 || store_grant_o != '0);
  end
`endif
endmodule
