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
  localparam int Levels = synapse_pkg::DivideLatency - 1;
  // The register levels divide the work evenly, as counted in the time that one bit takes. The
  // preparation finds the first `EarlyBits` bits, and takes about as long as that many later ones.
  localparam int EarlyBits = 6;
  localparam int Work = 36;
  localparam int PrepareLevels = (EarlyBits * Levels - 1) / Work;
  // The last level follows the rounding. Only a short pipeline has bits left to find before it.
  localparam int LastStage = Work * (Levels - 1) / Levels < 32 ? Levels : Levels - 1;

  // Bit n says whether a division was issued n steps ago.
  logic [Levels-1:0] valid;
  logic issues;

  assign issues = synapse_pkg::DivOpcodes[opcode_i] || opcode_i == synapse_pkg::OpFdiv;

  if (Levels > 1) begin : gen_valid
    logic [Levels-2:0] valid_q;
    assign valid = {valid_q, issues};
    always_ff @(posedge clk_i) begin
      if (!busy_i) valid_q <= '0;
      else if (step_i) valid_q <= valid[Levels-2:0];
    end
  end else begin : gen_one_level
    assign valid = issues;
  end

  for (genvar stage = PrepareLevels; stage <= LastStage; stage++) begin : gen_stage
    localparam int From = Work * (stage - 1) / Levels;
    localparam int To = Work * stage / Levels;
    synapse_pkg::division_t division;
    if (stage == PrepareLevels) begin : gen_prepare
      synapse_div_prepare #(.HasFloat(HasFloat), .Depth(stage)) u_prepare (
          .clk_i, .step_i, .valid_i(valid[stage]), .opcode_i, .a_i, .b_i, .division_o(division)
      );
    end else begin : gen_bits
      // Icarus takes a genvar in a port's expression for a wire.
      localparam bit Registered = stage < Levels;
      synapse_div_stage #(
          .First(From < EarlyBits ? EarlyBits : From), .Last(To < 32 ? To : 32),
          .HasFloat(HasFloat), .Registered(Registered)
      ) u_stage (
          .clk_i, .enable_i(valid[stage-1] && (step_i || !Registered)),
          .division_i(gen_stage[stage-1].division), .division_o(division)
      );
    end
  end

  synapse_pkg::division_t done;
  logic [31:0] whole, rounded;

  assign done = gen_stage[LastStage].division;

  synapse_negate u_sign (
      .enable_i(done.negative), .value_i(done.wants_remainder ? done.remainder : done.quotient),
      .value_o(whole)
  );

  if (HasFloat) begin : gen_float
    synapse_fscale u_scale (
        .negative_i(done.negative), .nan_i(done.is_nan), .value_o(rounded),
        .exponent_i({done.exponent_top, done.quotient[31:26]}),
        .significand_i({done.quotient[25:0], |done.remainder[23:0]})
    );
  end else begin : gen_no_float
    logic unused_float;
    assign unused_float = ^{done.is_nan, done.exponent_top};
    assign rounded = '0;
  end

  always_ff @(posedge clk_i) begin
    if (!busy_i || (step_i && !valid[Levels-1])) quotient_o <= '0;
    else if (step_i) quotient_o <= {done.predicate, HasFloat && done.is_float ? rounded : whole};
  end

  logic unused_divisor;
  assign unused_divisor = ^done.divisor;
endmodule
