// Keeps each of the unit's values until its latency is over, and then shows it on the source of
// that latency. A step issues one operation, so one line of `Steps` registers holds them all.
//
// `Delays` has the steps for each opcode, and 0 for one that needs no line: it takes one step, or
// is a division that is done when it leaves the divider. `SourceDelays` has them for each source.
module synapse_result_line #(
    parameter int Steps = 1,
    parameter int Sources = 1,
    parameter logic [64*6-1:0] Delays = '0,
    parameter logic [64*6-1:0] SourceDelays = '0
) (
    input  logic                                     clk_i,
    input  logic                                     busy_i,
    input  logic                                     step_i,
    input  synapse_pkg::opcode_t                     opcode_i,
    input  synapse_pkg::word_t                       computed_i,
    input  synapse_pkg::word_t                       divided_i,
    output synapse_pkg::word_t                       result_o,
    output synapse_pkg::word_t                       quotient_o,
    output logic [Sources*synapse_pkg::WordBits-1:0] delayed_o
);
  localparam int W = synapse_pkg::WordBits;
  localparam int DividerSteps = synapse_pkg::DivideLatency - 1;

  logic [5:0] issued_delay;

  assign issued_delay = Delays[32'(opcode_i)*6+:6];
  assign result_o = issued_delay == '0 ? computed_i : '0;

  for (genvar age = 1; age <= Steps; age++) begin : gen_age
    logic [5:0] delay_d, delay_q;
    logic [W-1:0] word_d, word_q, word;
    if (age == 1) begin : gen_first
      assign delay_d = issued_delay;
      assign word_d  = issued_delay == '0 ? '0 : computed_i;
    end else begin : gen_later
      assign delay_d = gen_age[age-1].delay_q;
      assign word_d  = gen_age[age-1].word;
    end
    always_ff @(posedge clk_i) begin
      if (!busy_i) {delay_q, word_q} <= '0;
      else if (step_i) {delay_q, word_q} <= {delay_d, word_d};
    end
    // A division's place in the line is empty until the divider fills it.
    assign word = age == DividerSteps ? word_q | divided_i : word_q;
  end

  if (DividerSteps <= Steps) begin : gen_shared_quotient
    logic [5:0] delay;
    assign delay = gen_age[DividerSteps].delay_q;
    assign quotient_o = delay == '0 || 32'(delay) == DividerSteps ? gen_age[DividerSteps].word : '0;
  end else begin : gen_own_quotient
    assign quotient_o = divided_i;
  end

  for (genvar source = 0; source < Sources; source++) begin : gen_source
    localparam int Age = 32'(SourceDelays[source*6+:6]);
    if (Age >= 1 && Age <= Steps) begin : gen_reached
      assign delayed_o[source*W+:W] = 32'(gen_age[Age].delay_q) == Age ? gen_age[Age].word : '0;
    end else begin : gen_unreached
      assign delayed_o[source*W+:W] = '0;
    end
  end
endmodule
