// f32 addition, which takes `Depth` steps, from 0 to 2. The sum is undefined unless enabled.
module synapse_fadd #(
    parameter int Depth = 0
) (
    input  logic        clk_i,
    input  logic        step_i,
    input  logic        enable_i,
    input  logic [31:0] a_i, b_i,
    output logic [31:0] sum_o
);
  // Orders the operands by magnitude. A subnormal has the scale of exponent 1.
  logic swaps, subtracts, special, nan;
  logic [31:0] larger;
  logic [30:0] smaller;
  logic [7:0] exponent, smaller_exponent;

  assign swaps = enable_i && a_i[30:0] < b_i[30:0];
  assign larger = swaps ? b_i : a_i;
  assign smaller = swaps ? a_i[30:0] : b_i[30:0];
  assign subtracts = a_i[31] != b_i[31];
  assign special = larger[30:23] == '1;
  assign nan = special && (larger[22:0] != '0 || (subtracts && smaller[30:23] == '1));
  assign exponent = {larger[30:24], larger[23] || larger[30:24] == '0};
  assign smaller_exponent = {smaller[30:24], smaller[23] || smaller[30:24] == '0};

  logic ordered, ordered_negative, ordered_subtracts, ordered_nan;
  logic [7:0] ordered_exponent, addend_exponent;
  logic [23:0] augend, addend;

  synapse_stage #(.Width(68), .Depth(Depth / 2)) u_ordered (
      .clk_i, .enable_i(step_i),
      .data_i({enable_i, larger[31], subtracts, nan, exponent, smaller_exponent,
               |larger[30:23], larger[22:0], |smaller[30:23], smaller[22:0]}),
      .data_o({ordered, ordered_negative, ordered_subtracts, ordered_nan, ordered_exponent,
               addend_exponent, augend, addend})
  );

  // Adds, with three bits below the last place.
  logic [26:0] aligned;
  logic [27:0] total;
  logic [7:0] distance;
  logic [4:0] shift;
  logic unused_carry_in;

  assign distance = ordered_exponent - addend_exponent;
  assign shift = ordered ? distance[4:0] | {5{distance[7:5] != '0}} : 'x;

  synapse_align u_align (
      .significand_i({addend, 3'd0}), .shift_i(shift), .significand_o(aligned)
  );

  assign {total, unused_carry_in} = {1'b0, augend, 3'd0, ordered_subtracts}
      + {{1'b0, aligned} ^ {28{ordered_subtracts}}, ordered_subtracts};

  logic added, added_negative, added_subtracts, added_nan;
  logic [7:0] added_exponent;
  logic [27:0] added_total;

  synapse_stage #(.Width(40), .Depth((Depth + 1) / 2)) u_added (
      .clk_i, .enable_i(step_i),
      .data_i({ordered, ordered_negative, ordered_subtracts, ordered_nan, ordered_exponent, total}),
      .data_o({added, added_negative, added_subtracts, added_nan, added_exponent, added_total})
  );

  // Normalizes and rounds. A difference of zero is +0.
  logic [4:0] zeros;
  logic [27:0] normal;

  // A one in the place of exponent 1 keeps a subnormal sum from being shifted too far.
  synapse_leading_zeros #(.Width(28)) u_zeros (
      .enable_i(added), .value_i(added_total | {1'b1, 27'd0} >> added_exponent), .count_o(zeros)
  );

  assign normal = added_total << zeros;

  synapse_fround u_round (
      .negative_i(added_negative && (|added_total || !added_subtracts)), .nan_i(added_nan),
      .infinite_i(&added_exponent[7:1] && (added_exponent[0] || added_total[27])),
      .exponent_i(added_exponent + 8'd1 - 8'(zeros)),
      .significand_i({normal[27:3], |normal[2:0]}), .value_o(sum_o)
  );
endmodule
