// Registers a step's store. `exit_o` says that it asks for the end of the launch.
module synapse_store_port (
    input  logic                       clk_i,
    input  synapse_pkg::config_write_t config_i,
    input  logic                       busy_i,
    input  logic                       will_step_i,
    input  synapse_pkg::cue_t          cue_i,
    input  synapse_pkg::history_t      history_i,
    input  synapse_pkg::parameters_t   parameters_i,
    input  logic [31:0]                index_i,
    input  synapse_pkg::word_t         stored_i,
    output logic                       valid_o,
    output synapse_pkg::store_t        store_o,
    output synapse_pkg::cell_t         cell_o,
    output logic [31:0]                data_o,
    output logic                       exit_o
);
  localparam int Last = synapse_pkg::StreamRanges - 1;

  logic [Last:0] holds;
  logic [31:0] unused_address, word_q, parts;
  logic [3:0] strobes, kind_q;
  logic [1:0] mode;
  logic busy, step, predicated, sums, may_exit_q;
  synapse_pkg::element_t element;

  synapse_pace u_pace (.clk_i, .busy_i, .will_step_i, .busy_o(busy), .step_o(step));
  synapse_stream #(.Port(synapse_pkg::LoadPorts)) u_stream (
      .clk_i, .config_i, .busy_i(busy), .step_i(step), .cue_i, .history_i, .parameters_i,
      .index_i, .holds_o(holds), .mode_o(mode), .predicated_o(predicated),
      .address_o(unused_address), .element_o(element), .cell_o, .strobes_o(strobes)
  );

  assign sums = mode == synapse_pkg::ModeAddInt || mode == synapse_pkg::ModeAddFloat;

  always_ff @(posedge clk_i) begin
    if (!busy) begin
      valid_o <= 1'b0;
    end else if (step) begin
      valid_o <= &holds[Last-1:0] && (holds[Last] || sums);
      // In the order of `store_t`.
      kind_q <= {sums, holds[Last] && sums,
                 synapse_pkg::FloatSums && mode == synapse_pkg::ModeAddFloat,
                 stored_i.predicate || !predicated};
      word_q <= stored_i.value;
      may_exit_q <= synapse_pkg::Exits && mode == synapse_pkg::ModeCount;
    end
  end

  if (synapse_pkg::Packed) begin : gen_elements
    synapse_narrow u_narrow (.element_i(element), .word_i(word_q), .parts_o(parts));
  end else begin : gen_words
    logic unused_element;
    assign unused_element = ^element;
    assign parts = word_q;
  end

  // The other bytes are zero, so that a sum gets no carry from them.
  assign data_o = parts & {{8{strobes[3]}}, {8{strobes[2]}}, {8{strobes[1]}}, {8{strobes[0]}}};
  assign store_o = {strobes, kind_q};
  assign exit_o = valid_o && may_exit_q && kind_q[0] && word_q == '0;
endmodule
