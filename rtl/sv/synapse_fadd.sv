// f32 addition, within one cycle. The sum is 0 unless enabled.
module synapse_fadd (
    input  logic        enable_i,
    input  logic [31:0] a_i, b_i,
    output logic [31:0] sum_o
);
  logic [31:0] larger, smaller;
  logic [7:0] larger_exponent, distance;
  logic [47:0] addend, aligned, total;
  logic [30:0] magnitude;
  logic subtracts;

  always_comb begin
    larger = '0;
    smaller = '0;
    subtracts = 1'b0;
    larger_exponent = '0;
    distance = '0;
    addend = '0;
    aligned = '0;
    total = '0;
    if (enable_i) begin
      larger = a_i[30:0] < b_i[30:0] ? b_i : a_i;
      smaller = a_i[30:0] < b_i[30:0] ? a_i : b_i;
      subtracts = larger[31] != smaller[31];
      larger_exponent = larger[30:23] == '0 ? 8'd1 : larger[30:23];
      distance = larger_exponent - (smaller[30:23] == '0 ? 8'd1 : smaller[30:23]);
      addend = {1'b0, smaller[30:23] != '0, smaller[22:0], 23'd0};
      // Bit 0 remembers whether the shift lost anything.
      aligned = addend >> distance;
      aligned[0] = aligned[0] || aligned << distance != addend;
      total = {1'b0, larger[30:23] != '0, larger[22:0], 23'd0} + (subtracts ? -aligned : aligned);
    end
  end

  synapse_fround u_round (
      .enable_i, .significand_i(total), .exponent_i(10'(larger_exponent) + 10'd1),
      .magnitude_o(magnitude)
  );

  always_comb begin
    if (!enable_i) sum_o = '0;
    else if (larger[30:0] > synapse_pkg::FloatInfinity) sum_o = {1'b0, synapse_pkg::FloatNan};
    else if (smaller[30:0] == synapse_pkg::FloatInfinity && subtracts)
      sum_o = {1'b0, synapse_pkg::FloatNan};
    else if (larger[30:0] == synapse_pkg::FloatInfinity) sum_o = larger;
    else if (total == '0 && subtracts) sum_o = '0;
    else sum_o = {larger[31], magnitude};
  end
endmodule
