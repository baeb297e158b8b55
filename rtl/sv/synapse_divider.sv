// The `div` and `fdiv` units. They share a pipeline that takes a division in every step, and shows
// its result `DivideLatency` - 1 steps later.
module synapse_divider #(
    parameter bit HasFloat = 1'b1
) (
    input  logic                 clk_i,
    input  logic                 busy_i,
    input  logic                 step_i,
    input  synapse_pkg::opcode_t opcode_i,
    input  synapse_pkg::word_t   a_i, b_i,
    output synapse_pkg::word_t   quotient_o
);
  localparam int Stages = synapse_pkg::DivideLatency - 1;

  synapse_pkg::division_t issued, done;
  logic issues, finishes, rounds;
  logic [30:0] magnitude;
  logic [31:0] whole;

  assign issues = synapse_pkg::DivOpcodes[opcode_i] || opcode_i == synapse_pkg::OpFdiv;

  synapse_div_prepare #(.HasFloat(HasFloat)) u_prepare (
      .enable_i(issues), .opcode_i, .a_i, .b_i, .division_o(issued)
  );

  for (genvar stage = 0; stage < Stages; stage++) begin : gen_stage
    logic valid_in, valid_out;
    synapse_pkg::division_t division_in, division_out;
    if (stage == 0) begin : gen_first
      assign valid_in = issues;
      assign division_in = issued;
    end else begin : gen_later
      assign valid_in = gen_stage[stage-1].valid_out;
      assign division_in = gen_stage[stage-1].division_out;
    end
    synapse_div_stage #(.Bits(32 * (stage + 1) / Stages - 32 * stage / Stages)) u_stage (
        .clk_i, .busy_i, .step_i, .valid_i(valid_in), .division_i(division_in),
        .valid_o(valid_out), .division_o(division_out)
    );
  end

  assign finishes = gen_stage[Stages-1].valid_out;
  assign done = gen_stage[Stages-1].division_out;
  assign rounds = HasFloat && finishes && done.is_float;

  synapse_fround u_round (
      .enable_i(rounds), .significand_i({done.quotient, 15'd0, done.remainder != '0}),
      .exponent_i(done.exponent), .magnitude_o(magnitude)
  );

  always_comb begin
    whole = '0;
    quotient_o = '0;
    if (finishes) begin
      whole = done.wants_remainder ? done.remainder : done.quotient;
      quotient_o.predicate = done.predicate;
      if (done.is_nan) quotient_o.value = {1'b0, synapse_pkg::FloatNan};
      else if (rounds) quotient_o.value = {done.negative, magnitude};
      else quotient_o.value = done.negative ? -whole : whole;
    end
  end

  logic unused_divisor;
  assign unused_divisor = ^done.divisor;
endmodule
