// Finds the bits of a quotient from the `First` to just before the `Last` by restoring division,
// and holds them if `Registered`. Otherwise the result is undefined unless enabled.
module synapse_div_stage #(
    parameter int First = 0,
    parameter int Last = 1,
    // An f32 remainder is wide from the start, while an integer's grows by a bit at a time.
    parameter bit HasFloat = 1'b1,
    parameter bit Registered = 1'b1
) (
    input  logic                   clk_i,
    input  logic                   enable_i,
    input  synapse_pkg::division_t division_i,
    output synapse_pkg::division_t division_o
);
  localparam int RemainderBits = HasFloat && Last < 24 ? 24 : Last;

  synapse_pkg::division_t held, next;
  logic fits;
  logic [5:0] width;
  logic [31:0] mask, partial, quotient;
  logic [32:0] difference;

  always_comb begin
    {fits, width, mask, partial, quotient, difference} = 'x;
    next = held;
    if (enable_i) begin
      partial = division_i.remainder;
      quotient = division_i.quotient;
      for (int i = First; i < Last; i++) begin
        width = 6'(HasFloat && i < 25 ? 25 : i + 1);
        mask = ~(32'hffffffff << width);
        partial = {partial[30:0], quotient[31]} & mask;
        difference = {1'b0, partial} - {1'b0, division_i.divisor & mask};
        fits = !difference[width] && division_i.divisor >> width == '0;
        quotient = {quotient[30:0], fits};
        if (fits) partial = difference[31:0];
      end
      next = division_i;
      next.remainder = partial;
      next.quotient = quotient;
    end
  end

  if (Registered) begin : gen_register
    always_ff @(posedge clk_i) held <= next;
  end else begin : gen_wire
    logic unused_clock;
    assign unused_clock = clk_i;
    assign held = 'x;
  end

  // Bits that are known to be 0 need no register.
  always_comb begin
    division_o = Registered ? held : next;
    division_o.remainder = division_o.remainder & 32'hffffffff >> (32 - RemainderBits);
    if (!HasFloat) begin
      division_o.is_float = 1'b0;
      division_o.is_nan = 1'b0;
      division_o.exponent_top = '0;
    end
  end
endmodule
