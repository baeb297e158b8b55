// Registers a step's load, and shows its word `Latency` steps later.
module synapse_load_port #(
    parameter int Port = 0,
    parameter int Latency = 1
) (
    input  logic                       clk_i,
    input  synapse_pkg::config_write_t config_i,
    input  logic                       busy_i,
    input  logic                       will_step_i,
    input  synapse_pkg::cue_t          cue_i,
    input  synapse_pkg::history_t      history_i,
    input  synapse_pkg::parameters_t   parameters_i,
    input  logic [31:0]                index_i,
    output logic                       valid_o,
    output synapse_pkg::cell_t         cell_o,
    input  logic [31:0]                data_i,
    output synapse_pkg::word_t         loaded_o
);
  localparam int Answer = synapse_pkg::AnswerSteps;

  logic [synapse_pkg::StreamRanges-1:0] holds;
  logic [31:0] address, count, bits, widened;
  logic [2:0] strobes, answer_strobes;
  logic [1:0] mode;
  logic busy, step, unused_predicated, holds_q, reads, is_true;
  logic unused_strobe;
  synapse_pkg::element_t element, answer_element;
  synapse_pkg::word_t served;

  synapse_pace u_pace (.clk_i, .busy_i, .will_step_i, .busy_o(busy), .step_o(step));
  synapse_stream #(.Port(Port)) u_stream (
      .clk_i, .config_i, .busy_i(busy), .step_i(step), .cue_i, .history_i, .parameters_i,
      .index_i, .holds_o(holds), .mode_o(mode), .predicated_o(unused_predicated),
      .address_o(address), .element_o(element), .cell_o, .strobes_o({unused_strobe, strobes})
  );

  always_ff @(posedge clk_i) begin
    if (!busy) {valid_o, holds_q} <= '0;
    else if (step) {valid_o, holds_q} <= {&holds && mode != synapse_pkg::ModeCount, &holds};
  end

  // These wait for the scratchpad's answer.
  synapse_clearable_stage #(.Width(2), .Depth(Answer - 1)) u_kind (
      .clk_i, .clear_i(!busy), .enable_i(step), .data_i({valid_o, holds_q}),
      .data_o({reads, is_true})
  );
  synapse_stage #(.Width(38), .Depth(Answer - 1)) u_count (
      .clk_i, .enable_i(step), .data_i({address, element, strobes}),
      .data_o({count, answer_element, answer_strobes})
  );

  if (synapse_pkg::Packed) begin : gen_elements
    synapse_pick u_pick (.word_i(data_i), .strobes_i(answer_strobes), .element_o(bits));
    synapse_widen u_widen (.element_i(answer_element), .bits_i(bits), .word_o(widened));
  end else begin : gen_words
    logic unused_element;
    assign unused_element = ^{answer_element, answer_strobes};
    assign bits = data_i;
    assign widened = bits;
  end

  assign served = is_true ? {1'b1, reads ? widened : count} : '0;

  synapse_link #(.Latency(1 + Latency - Answer)) u_way (
      .clk_i, .busy_i(busy), .step_i(step), .word_i(served), .word_o(loaded_o)
  );
endmodule
