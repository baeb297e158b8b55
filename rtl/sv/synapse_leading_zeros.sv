// Counts the zeros above the highest one of up to 32 bits. All zeros count as 31.
// The count is 0 unless enabled.
module synapse_leading_zeros #(
    parameter int Width = 32
) (
    input  logic             enable_i,
    input  logic [Width-1:0] value_i,
    output logic [4:0]       count_o
);
  // A tree, written on whole words so that it simulates fast. At each level, bit n of a word
  // describes the 2^level bits from n down: whether any is set, and one digit of their count.
  logic [Width-1:0] any;
  logic [4*32+Width-1:0] digits;

  always_comb begin
    any = value_i;
    digits = 'x;
    count_o = '0;
    if (enable_i) begin
      for (int level = 0; level < 5; level++) begin
        for (int digit = 0; digit < level; digit++) begin
          digits[32*digit+:Width] = any & digits[32*digit+:Width]
              | ~any & digits[32*digit+:Width] << (1 << level);
        end
        digits[32*level+:Width] = ~any;
        any = any | any << (1 << level);
      end
      for (int digit = 0; digit < 5; digit++) count_o[digit] = digits[32*digit+Width-1];
    end
  end
endmodule
