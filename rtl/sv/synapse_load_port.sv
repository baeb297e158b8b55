// Registers a step's load, and shows its word `Latency` steps later.
module synapse_load_port #(
    parameter int Port = 0,
    parameter int Latency = 1
) (
    input  logic                       clk_i,
    input  logic                       selected_i,
    input  synapse_pkg::config_write_t config_i,
    input  logic                       busy_i,
    input  logic                       step_i,
    input  synapse_pkg::history_t      history_i,
    input  synapse_pkg::parameters_t   parameters_i,
    input  synapse_pkg::port_control_t control_i,
    input  logic [31:0]                index_i,
    output logic                       valid_o,
    output synapse_pkg::cell_t         cell_o,
    input  logic [31:0]                data_i,
    output synapse_pkg::word_t         loaded_o
);
  logic [synapse_pkg::StreamRanges-1:0] holds;
  logic [31:0] address;
  logic [1:0] mode;
  logic unused_predicated;
  synapse_pkg::cell_t cell_d;
  synapse_pkg::word_t count_q, served;

  synapse_stream #(.Port(Port)) u_stream (
      .clk_i, .selected_i, .config_i, .step_i, .history_i, .parameters_i, .control_i, .index_i,
      .holds_o(holds), .address_o(address), .cell_o(cell_d), .mode_o(mode),
      .predicated_o(unused_predicated)
  );

  always_ff @(posedge clk_i) begin
    if (!busy_i) begin
      valid_o <= 1'b0;
      count_q <= '0;
    end else if (step_i) begin
      valid_o <= &holds && mode != synapse_pkg::ModeCount;
      cell_o  <= cell_d;
      count_q <= &holds ? {1'b1, address} : '0;
    end
  end

  assign served = valid_o ? {1'b1, data_i} : count_q;

  if (Latency > 1) begin : gen_slow
    synapse_link #(.Latency(Latency)) u_way (
        .clk_i, .busy_i, .step_i, .word_i(served), .word_o(loaded_o)
    );
  end else begin : gen_quick
    assign loaded_o = served;
  end
endmodule
