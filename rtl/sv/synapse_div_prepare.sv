// Turns an integer or f32 division into one of magnitudes, in `Depth` steps. An f32 needs fewer
// bits of quotient than an integer, which finds its first 6 while an f32 is normalized.
module synapse_div_prepare #(
    parameter bit HasFloat = 1'b1,
    parameter int Depth = 0
) (
    input  logic                   clk_i,
    input  logic                   step_i,
    // Whether the operands of `Depth` steps ago were those of a division.
    input  logic                   valid_i,
    input  synapse_pkg::opcode_t   opcode_i,
    input  synapse_pkg::word_t     a_i, b_i,
    output synapse_pkg::division_t division_o
);
  logic issues_float, issues_remainder, is_signed, a_negative, b_negative, issues_negative;
  logic [31:0] a_magnitude, b_magnitude;

  always_comb begin
    issues_float = HasFloat && opcode_i == synapse_pkg::OpFdiv;
    issues_remainder = opcode_i == synapse_pkg::OpRem || opcode_i == synapse_pkg::OpUrem;
    is_signed = opcode_i == synapse_pkg::OpDiv || opcode_i == synapse_pkg::OpRem;
    a_negative = is_signed && a_i.value[31];
    b_negative = is_signed && b_i.value[31];
    if (issues_float) issues_negative = a_i.value[31] != b_i.value[31];
    else if (issues_remainder) issues_negative = a_negative;
    else issues_negative = a_negative != b_negative && b_i.value != '0;
  end

  synapse_negate u_a (.enable_i(a_negative), .value_i(a_i.value), .value_o(a_magnitude));
  synapse_negate u_b (.enable_i(b_negative), .value_i(b_i.value), .value_o(b_magnitude));

  logic predicate, is_float, wants_remainder, negative;
  logic [31:0] a, b;

  synapse_stage #(.Width(68), .Depth(Depth)) u_operands (
      .clk_i, .enable_i(step_i),
      .data_i({a_i.predicate && b_i.predicate, issues_float, issues_remainder, issues_negative,
               a_magnitude, b_magnitude}),
      .data_o({predicate, is_float, wants_remainder, negative, a, b})
  );

  synapse_pkg::division_t floats;

  if (HasFloat) begin : gen_float
    synapse_div_float u_float (
        .enable_i(is_float), .a_i(a[30:0]), .b_i(b[30:0]), .division_o(floats)
    );
  end else begin : gen_no_float
    assign floats = '0;
  end

  logic fits;
  logic [5:0] mask, partial, quotient;
  logic [6:0] difference;

  always_comb begin
    {fits, mask, partial, quotient, difference} = 'x;
    division_o = floats;
    if (valid_i && !is_float) begin
      partial = '0;
      for (int i = 0; i < 6; i++) begin
        mask = 6'((2 << i) - 1);
        partial = {partial[4:0], a[31-i]} & mask;
        difference = {1'b0, partial} - {1'b0, b[5:0] & mask};
        fits = !difference[i+1] && (b[5:0] & ~mask) == '0;
        quotient[5-i] = fits;
        if (fits) partial = difference[5:0];
      end
      // A larger divisor never fits.
      if (b[31:6] != '0) {partial, quotient} = {a[31:26], 6'd0};
      division_o.remainder = 32'(partial);
      division_o.quotient = {a[25:0], quotient};
      division_o.divisor = b;
    end
    division_o.predicate = predicate;
    division_o.wants_remainder = wants_remainder;
    division_o.negative = negative;
  end
endmodule
