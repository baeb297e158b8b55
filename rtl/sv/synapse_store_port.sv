// Registers a step's store.
module synapse_store_port (
    input  logic                       clk_i,
    input  logic                       selected_i,
    input  synapse_pkg::config_write_t config_i,
    input  logic                       busy_i,
    input  logic                       step_i,
    input  synapse_pkg::history_t      history_i,
    input  synapse_pkg::parameters_t   parameters_i,
    input  synapse_pkg::port_control_t control_i,
    input  logic [31:0]                index_i,
    input  synapse_pkg::word_t         stored_i,
    output logic                       valid_o,
    output synapse_pkg::store_t        store_o,
    output synapse_pkg::cell_t         cell_o,
    output logic [31:0]                data_o
);
  localparam int Last = synapse_pkg::StreamRanges - 1;

  logic [Last:0] holds;
  logic [31:0] unused_address;
  logic [1:0] mode;
  logic predicated, sums;
  synapse_pkg::cell_t cell_d;

  synapse_stream #(.Port(synapse_pkg::LoadPorts)) u_stream (
      .clk_i, .selected_i, .config_i, .step_i, .history_i, .parameters_i, .control_i, .index_i,
      .holds_o(holds), .address_o(unused_address), .cell_o(cell_d), .mode_o(mode),
      .predicated_o(predicated)
  );

  assign sums = mode == synapse_pkg::ModeAddInt || mode == synapse_pkg::ModeAddFloat;

  always_ff @(posedge clk_i) begin
    if (!busy_i) begin
      valid_o <= 1'b0;
    end else if (step_i) begin
      valid_o <= &holds[Last-1:0] && (holds[Last] || sums);
      store_o.reads <= sums;
      store_o.adds_int <= holds[Last] && mode == synapse_pkg::ModeAddInt;
      store_o.adds_float <= holds[Last] && mode == synapse_pkg::ModeAddFloat;
      store_o.writes <= stored_i.predicate || !predicated;
      cell_o <= cell_d;
      data_o <= stored_i.value;
    end
  end
endmodule
