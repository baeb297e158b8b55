// The `dot_i8` unit: the sum of the products of four pairs of bytes, in `Depth` steps, 0 or 1.
module synapse_dot #(
    parameter int Depth = 0
) (
    input  logic        clk_i,
    input  logic        step_i,
    input  logic [31:0] b_i, c_i,
    input  logic        b_is_signed_i, c_is_signed_i,
    output logic [31:0] sum_o
);
  logic [4*17-1:0] next_products, products;
  logic [18:0] sum;

  for (genvar part = 0; part < 4; part++) begin : gen_part
    logic signed [8:0] b, c;
    logic signed [16:0] product;
    assign b = {b_is_signed_i && b_i[part*8+7], b_i[part*8+:8]};
    assign c = {c_is_signed_i && c_i[part*8+7], c_i[part*8+:8]};
    assign product = b * c;
    assign next_products[part*17+:17] = product;
  end

  synapse_stage #(.Width(4 * 17), .Depth(Depth)) u_products (
      .clk_i, .enable_i(step_i), .data_i(next_products), .data_o(products)
  );

  always_comb begin
    sum = '0;
    for (int part = 0; part < 4; part++) begin
      sum = sum + {{2{products[part*17+16]}}, products[part*17+:17]};
    end
  end

  assign sum_o = {{13{sum[18]}}, sum};
endmodule
